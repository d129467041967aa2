#include "engine/hbase/site.h"

#include <ctype.h>
#include <expat.h>
#include <stdio.h>

struct reader {
    struct settings *site;
    struct arena *arena;
    struct error *err;
    int rc;
    struct buffer name;
    struct buffer value;
    struct buffer *field; /* which of the two is being read, or NULL */
};

struct slice site_trim(struct slice text)
{
    while (text.len > 0 && isspace(text.data[0]))
        text = slice_tail(text, 1);
    while (text.len > 0 && isspace(text.data[text.len - 1]))
        text.len--;
    return text;
}

static void on_start(void *context, const char *element, UNUSED const char **attributes)
{
    struct reader *reader = context;
    if (strcmp(element, "name") == 0)
        reader->field = &reader->name;
    else if (strcmp(element, "value") == 0)
        reader->field = &reader->value;
}

static void on_text(void *context, const char *text, int len)
{
    struct reader *reader = context;
    if (reader->field)
        buffer_add(reader->field, slice_at(text, (size_t)len));
}

static void on_end(void *context, const char *element)
{
    struct reader *reader = context;
    reader->field = NULL;
    if (strcmp(element, "property") != 0 || reader->rc < 0)
        return;
    const struct slice value = site_trim(buffer_slice(&reader->value));
    if (reader->name.failed || reader->value.failed)
        reader->rc = error_no_memory(reader->err);
    else if (value.len > 0)
        reader->rc = settings_put(reader->site, site_trim(buffer_slice(&reader->name)), value, reader->arena,
                                  reader->err);
    buffer_clear(&reader->name);
    buffer_clear(&reader->value);
}

static int parse_file(FILE *file, const char *path, XML_Parser parser, struct error *err)
{
    char chunk[4096];
    for (bool last = false; !last;) {
        const size_t len = fread(chunk, 1, sizeof chunk, file);
        if (ferror(file))
            return error_system(err, -errno, "site=%s", path);
        last = len < sizeof chunk;
        if (XML_Parse(parser, chunk, (int)len, last) != XML_STATUS_OK)
            return error_set(err, -EINVAL, "site=%s: line %lu: %s", path, XML_GetCurrentLineNumber(parser),
                             XML_ErrorString(XML_GetErrorCode(parser)));
    }
    return 0;
}

int site_read(const char *path, struct settings *site, struct arena *arena, struct error *err)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_system(err, -errno, "site=%s", path);
    struct reader reader = {.site = site, .arena = arena, .err = err};
    XML_Parser parser = XML_ParserCreate(NULL);
    XML_SetUserData(parser, &reader);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    const int rc = parser ? parse_file(file, path, parser, err) : error_no_memory(err);
    XML_ParserFree(parser);
    buffer_free(&reader.name);
    buffer_free(&reader.value);
    (void)fclose(file);
    return rc < 0 ? rc : reader.rc;
}
