/* Shows the user where in the input an error lies. */
#include <inttypes.h>
#include <stdio.h>

#include "engine/base/escape.h"
#include "engine/command/syntax/syntax.h"

#define SHOWN_BEFORE_BYTES 60
#define SHOWN_AFTER_BYTES 40

static bool continues_character(uint8_t byte)
{
    return (byte & 0xC0) == 0x80;
}

static size_t spot_column(struct spot spot)
{
    return 1 + utf8_count(slice_head(spot.line->text, spot.offset));
}

/* From U+3000 on, where the scripts of East Asia begin, nearly all characters take two cells of a terminal.
 */
static int character_width(uint8_t lead)
{
    return lead >= 0xE3 ? 2 : 1;
}

static void spot_show(struct spot spot, struct buffer *out)
{
    const struct slice text = spot.line->text;
    size_t at = spot.offset - MIN(spot.offset, SHOWN_BEFORE_BYTES);
    while (at < spot.offset && continues_character(text.data[at]))
        at++;
    const char *lead_in = at > 0 ? "  ..." : "  ";
    int indent = (int)strlen(lead_in);
    buffer_add_text(out, lead_in);

    while (at < MIN(text.len, spot.offset + SHOWN_AFTER_BYTES)) {
        const uint8_t lead = text.data[at];
        const size_t len = utf8_char_len(slice_tail(text, at));
        if (len == 0 || lead < ' ' || lead == 0x7F)
            buffer_add_byte(out, lead == '\t' || lead == '\r' ? ' ' : '?');
        else
            buffer_add(out, slice_at(text.data + at, len));
        if (at < spot.offset)
            indent += len == 0 ? 1 : character_width(lead);
        at += MAX(len, 1);
    }
    buffer_printf(out, "%s\n%*s^\n", at < text.len ? "..." : "", indent, "");
}

void origin_explain(struct origin origin, struct error *err, struct buffer *out)
{
    const size_t used = strlen(err->message);
    char *end = err->message + used;
    const size_t room = sizeof err->message - used;
    const struct line *line = origin.spot.line;
    if (line && line->number > 1)
        (void)snprintf(end, room, " (line %" PRIu64 ", column %zu)", line->number, spot_column(origin.spot));
    else if (line)
        (void)snprintf(end, room, " (column %zu)", spot_column(origin.spot));
    else if (origin.line > 1)
        (void)snprintf(end, room, " (line %" PRIu64 ")", origin.line);

    buffer_printf(out, "ERROR: %s\n", err->message);
    if (line)
        spot_show(origin.spot, out);
}
