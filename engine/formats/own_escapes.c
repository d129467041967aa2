#include "engine/formats/own_escapes.h"

static int upper_hex_digit(uint8_t byte)
{
    if (byte >= '0' && byte <= '9')
        return byte - '0';
    return byte >= 'A' && byte <= 'F' ? byte - 'A' + 10 : -1;
}

/* Decodes up to four escapes that follow one another at the front of `text`, and returns their number. */
static size_t decode_escapes(struct slice text, uint8_t bytes[static 4])
{
    size_t count = 0;
    for (; count < 4 && text.len >= ESCAPE_BYTES && slice_starts_with(text, slice_of("\\x")); count++) {
        const int high = upper_hex_digit(text.data[2]);
        const int low = upper_hex_digit(text.data[3]);
        if (high < 0 || low < 0)
            break;
        bytes[count] = (uint8_t)(high * 16 + low);
        text = slice_tail(text, ESCAPE_BYTES);
    }
    return count;
}

/* Returns true if an output would write the first of `bytes` as an escape. `bytes` are decoded from
 * consecutive escapes. */
static bool output_escapes_first(struct slice bytes, bool starts_field)
{
    const uint8_t byte = bytes.data[0];
    if (byte >= 0x80)
        return utf8_char_len(bytes) == 0;
    return byte < ' ' || byte == 0x7F || byte == '\\' || (starts_field && strchr("=+-@", byte));
}

/* Moves the escape or the plain backslash at the front of `*text` to `out`, and returns its kind. */
static unsigned take_backslash(struct buffer *out, struct slice *text, bool starts_field)
{
    uint8_t decoded[4];
    const struct slice bytes = slice_at(decoded, decode_escapes(*text, decoded));
    if (bytes.len > 0 && output_escapes_first(bytes, starts_field)) {
        buffer_add_byte(out, decoded[0]);
        *text = slice_tail(*text, ESCAPE_BYTES);
        return BACKSLASH_ESCAPING;
    }
    const struct slice kept = slice_head(*text, bytes.len > 0 ? utf8_char_len(bytes) * ESCAPE_BYTES : 1);
    const unsigned met = backslashes_in(slice_head(*text, ESCAPE_BYTES)) & BACKSLASH_PLAIN;
    buffer_add(out, kept);
    *text = slice_tail(*text, kept.len);
    return met;
}

unsigned unescape_own(struct buffer *out, struct slice *text, bool starts_field, bool goes_on)
{
    unsigned met = 0;
    while (text->len > 0) {
        const uint8_t *backslash = memchr(text->data, '\\', text->len);
        const struct slice plain = backslash ? slice_head(*text, (size_t)(backslash - text->data)) : *text;
        buffer_add(out, plain);
        *text = slice_tail(*text, plain.len);
        if (!backslash || (goes_on && text->len < OWN_ESCAPE_LOOKAHEAD))
            break;
        met |= take_backslash(out, text, starts_field && plain.len == 0);
        starts_field = false;
    }
    return met;
}

struct slice unescape_own_copy(struct arena *arena, struct slice text, unsigned *met)
{
    unsigned kinds = 0;
    if (text.len > 0 && memchr(text.data, '\\', text.len)) {
        struct buffer bytes = {0};
        kinds = unescape_own(&bytes, &text, true, false);
        text = arena_copy(arena, buffer_slice(&bytes));
        arena->failed |= bytes.failed;
        buffer_free(&bytes);
    }
    if (met)
        *met = kinds;
    return text;
}
