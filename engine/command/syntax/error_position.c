/* Shows the user where in the input an error lies. */
#include <inttypes.h>

#include "engine/base/escape.h"
#include "engine/command/syntax/syntax.h"

#define SHOWN_BEFORE_BYTES 60
#define SHOWN_AFTER_BYTES 40

static bool continues_character(uint8_t byte)
{
    return (byte & 0xC0) == 0x80;
}

/* Estimates a character's width. Nearly all from U+3000 on (East Asian scripts) take two terminal cells. */
static int character_width(uint8_t lead)
{
    return lead >= 0xE3 ? 2 : 1;
}

static void show_position(struct input_position position, struct buffer *out)
{
    const struct slice text = position.line->text;
    size_t at = position.offset - MIN(position.offset, SHOWN_BEFORE_BYTES);
    while (at < position.offset && continues_character(text.data[at]))
        at++;
    const char *lead_in = at > 0 ? "  ..." : "  ";
    int indent = (int)strlen(lead_in);
    buffer_add_text(out, lead_in);

    while (at < MIN(text.len, position.offset + SHOWN_AFTER_BYTES)) {
        const uint8_t lead = text.data[at];
        const size_t len = utf8_char_len(slice_tail(text, at));
        if (len == 0 || lead < ' ' || lead == 0x7F)
            buffer_add_byte(out, lead == '\t' || lead == '\r' ? ' ' : '?');
        else
            buffer_add(out, slice_at(text.data + at, len));
        if (at < position.offset)
            indent += len == 0 ? 1 : character_width(lead);
        at += MAX(len, 1);
    }
    buffer_printf(out, "%s\n%*s^\n", at < text.len ? "..." : "", indent, "");
}

void error_position_explain(struct error_position where, struct error *err, struct buffer *out)
{
    const struct line *line = where.position.line;
    const size_t column = line ? 1 + utf8_count(slice_head(line->text, where.position.offset)) : 0;
    if (line && line->number > 1)
        error_append(err, " (line %" PRIu64 ", column %zu)", line->number, column);
    else if (line)
        error_append(err, " (column %zu)", column);
    else if (where.line > 1)
        error_append(err, " (line %" PRIu64 ")", where.line);

    buffer_printf(out, "ERROR: %s\n", err->message);
    if (line)
        show_position(where.position, out);
}
