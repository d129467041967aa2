#include "engine/command/syntax/quote.h"

#include "engine/base/escape.h"

void command_quote(struct buffer *out, struct slice bytes)
{
    buffer_add_byte(out, '"');
    size_t start = 0;
    for (size_t at = 0; at < bytes.len; at++) {
        /* Inside double quotes, # may begin an interpolation. */
        if (bytes.data[at] == '"' || bytes.data[at] == '#') {
            escape_bytes(out, slice_at(bytes.data + start, at - start), ESCAPE_FIELD);
            buffer_printf(out, "\\x%02X", bytes.data[at]);
            start = at + 1;
        }
    }
    escape_bytes(out, slice_tail(bytes, start), ESCAPE_FIELD);
    buffer_add_byte(out, '"');
}

void command_quote_plainly(struct buffer *out, struct slice bytes)
{
    const size_t start = out->len;
    buffer_add_byte(out, '\'');
    escape_bytes(out, bytes, ESCAPE_FIELD);
    buffer_add_byte(out, '\'');
    if (!out->failed && bytes.len > 0 &&
        (out->len - start != bytes.len + 2 || memchr(bytes.data, '\'', bytes.len))) {
        out->len = start;
        command_quote(out, bytes);
    }
}
