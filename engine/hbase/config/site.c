#include "engine/hbase/config/site.h"

#include <ctype.h>
#include <expat.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/base/escape.h"

#define INCLUDE_DEPTH_MAX 8
#define SUBSTITUTIONS_MAX 20 /* The most variable expansions in one value, as in Hadoop. */

/* The properties read so far from a site file and the files that it includes. */
struct site {
    struct settings properties;
    struct settings finals; /* This lists the properties that are final. */
    struct arena *arena;
    struct error *err;
};

enum field {
    FIELD_NAME,
    FIELD_VALUE,
    FIELD_FINAL,
    FIELD_COUNT,
};

/* The state of parsing one XML file. */
struct reader {
    struct site *site;
    const char *path;
    unsigned depth; /* This counts the includes that led to this file. */
    int rc;
    struct buffer fields[FIELD_COUNT]; /* These belong to the property that is being read. */
    struct buffer *field;              /* This is the field whose element is open, or NULL. */
    unsigned skipped;                  /* Depth inside a successful include, whose fallback is ignored. */
    bool needs_fallback;               /* An included file is missing, and `site->err` says which. */
};

static int read_file(struct site *site, const char *path, unsigned depth);

struct slice site_trim(struct slice text)
{
    while (text.len > 0 && isspace(text.data[0]))
        text = slice_tail(text, 1);
    while (text.len > 0 && isspace(text.data[text.len - 1]))
        text.len--;
    return text;
}

/* ---- Elements ---- */

static struct buffer *field_named(struct reader *reader, const char *name)
{
    static const char *const names[FIELD_COUNT] = {"name", "value", "final"};
    for (size_t i = 0; i < FIELD_COUNT; i++)
        if (strcmp(name, names[i]) == 0)
            return &reader->fields[i];
    return NULL;
}

static bool is_element(const char *element, const char *name)
{
    const char *colon = strchr(element, ':');
    return strcmp(colon ? colon + 1 : element, name) == 0;
}

/* A property may give its fields as attributes. */
static void begin_property(struct reader *reader, const char **attributes)
{
    for (size_t i = 0; i < FIELD_COUNT; i++)
        buffer_clear(&reader->fields[i]);
    for (; *attributes; attributes += 2) {
        struct buffer *field = field_named(reader, attributes[0]);
        if (field)
            buffer_add_text(field, attributes[1]);
    }
}

static int end_property(struct reader *reader)
{
    struct site *site = reader->site;
    struct slice fields[FIELD_COUNT];
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        if (reader->fields[i].failed)
            return error_no_memory(site->err);
        fields[i] = site_trim(buffer_slice(&reader->fields[i]));
    }
    const char *name = arena_text(site->arena, fields[FIELD_NAME]);
    if (!name || settings_get(&site->finals, name))
        return arena_check(site->arena, site->err);
    int rc = 0;
    if (fields[FIELD_VALUE].len > 0)
        rc = settings_put(&site->properties, fields[FIELD_NAME], fields[FIELD_VALUE], site->arena, site->err);
    if (rc == 0 && slice_is(fields[FIELD_FINAL], "true"))
        rc = settings_put(&site->finals, fields[FIELD_NAME], slice_of(""), site->arena, site->err);
    return rc;
}

static int include(struct reader *reader, const char **attributes)
{
    struct error *err = reader->site->err;
    while (*attributes && strcmp(*attributes, "href") != 0)
        attributes += 2;
    const char *href = *attributes ? attributes[1] : "";
    if (slice_starts_with(slice_of(href), slice_of("file:")))
        href += strlen("file:");
    if (!*href || strstr(href, "://"))
        return error_set(err, -EINVAL, "site=%s: an include must name a local file, not '%s'", reader->path,
                         SHOWN(slice_of(href)));
    if (reader->depth == INCLUDE_DEPTH_MAX)
        return error_set(err, -ELOOP, "site=%s: includes are nested more than %d deep", reader->path,
                         INCLUDE_DEPTH_MAX);
    const char *slash = *href == '/' ? NULL : strrchr(reader->path, '/');
    struct buffer path = {0};
    buffer_printf(&path, "%.*s%s", slash ? (int)(slash + 1 - reader->path) : 0, reader->path, href);
    int rc = buffer_check(&path, err);
    if (rc == 0)
        rc = read_file(reader->site, buffer_text(&path), reader->depth + 1);
    buffer_free(&path);
    reader->skipped = rc == 0;
    reader->needs_fallback = rc == -ENOENT;
    return reader->needs_fallback ? 0 : rc;
}

static void on_start(void *context, const char *element, const char **attributes)
{
    struct reader *reader = context;
    if (reader->skipped > 0 || reader->rc < 0)
        reader->skipped++;
    else if (is_element(element, "property"))
        begin_property(reader, attributes);
    else if (is_element(element, "include"))
        reader->rc = include(reader, attributes);
    else if (is_element(element, "fallback"))
        reader->needs_fallback = false;
    else if ((reader->field = field_named(reader, element)))
        buffer_clear(reader->field);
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
    if (reader->skipped > 0)
        reader->skipped--;
    else if (reader->rc == 0 && is_element(element, "property"))
        reader->rc = end_property(reader);
    else if (reader->rc == 0 && reader->needs_fallback)
        reader->rc = -ENOENT;
}

/* ---- Files ---- */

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

static int read_file(struct site *site, const char *path, unsigned depth)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_system(site->err, -errno, "site=%s", path);
    struct reader reader = {.site = site, .path = path, .depth = depth};
    XML_Parser parser = XML_ParserCreate(NULL);
    XML_SetUserData(parser, &reader);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    const int rc = parser ? parse_file(file, path, parser, site->err) : error_no_memory(site->err);
    XML_ParserFree(parser);
    for (size_t i = 0; i < FIELD_COUNT; i++)
        buffer_free(&reader.fields[i]);
    (void)fclose(file);
    return rc < 0 ? rc : reader.rc;
}

/* ---- Variables ---- */

/* Looks up NAME in the environment. NAME-DEFAULT gives DEFAULT if unset; NAME:-DEFAULT also if empty. */
static const char *from_environment(char *expression)
{
    char *dash = strchr(expression, '-');
    const bool also_if_empty = dash && dash > expression && dash[-1] == ':';
    if (dash)
        dash[also_if_empty ? -1 : 0] = '\0';
    const char *value = getenv(expression);
    return dash && (!value || (also_if_empty && !*value)) ? dash + 1 : value;
}

/* Returns NULL for an unknown variable. */
static const char *look_up(const struct site *site, struct slice variable, const char *user)
{
    char *name = arena_text(site->arena, variable);
    if (!name)
        return NULL;
    if (slice_starts_with(variable, slice_of("env.")))
        return from_environment(name + strlen("env."));
    if (strcmp(name, "user.name") == 0)
        return user;
    return strcmp(name, "user.home") == 0 ? getenv("HOME") : settings_get(&site->properties, name);
}

/* Expands the variables in a value, the innermost first. Expansion stops at an unknown variable, which stays
 * as it is written. */
static const char *expand(const struct site *site, const char *text, const char *user)
{
    struct buffer expanded = {0};
    for (unsigned i = 0; text && i < SUBSTITUTIONS_MAX; i++) {
        const char *start = strstr(text, "${");
        const char *end = start ? strchr(start, '}') : NULL;
        if (!end)
            break;
        for (const char *inner; (inner = strstr(start + 2, "${")) && inner < end;)
            start = inner;
        const char *value = look_up(site, slice_at(start + 2, (size_t)(end - start - 2)), user);
        if (!value)
            break;
        buffer_clear(&expanded);
        buffer_printf(&expanded, "%.*s%s%s", (int)(start - text), text, value, end + 1);
        site->arena->failed |= expanded.failed;
        text = arena_text(site->arena, buffer_slice(&expanded));
    }
    buffer_free(&expanded);
    return text;
}

int site_read(const char *path, const char *user, struct settings *out, struct arena *arena,
              struct error *err)
{
    struct site site = {.arena = arena, .err = err};
    int rc = read_file(&site, path, 0);
    for (size_t i = 0; rc == 0 && i < site.properties.count; i++) {
        const struct setting *property = &site.properties.items[i];
        const char *value = expand(&site, property->value, user);
        rc = arena_check(arena, err);
        if (rc == 0 && *value)
            rc = settings_put(out, slice_of(property->name), slice_of(value), arena, err);
    }
    return rc;
}
