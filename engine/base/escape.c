#include "engine/base/escape.h"

#include "engine/base/word.h"

/* Returns true if all eight bytes are printable ASCII other than a backslash and `reserved`. Each mask sets
 * the top bit of one kind of byte that needs an escape. Carries start only at such bytes, so are harmless. */
static bool word_is_plain(uint64_t word, uint8_t reserved)
{
    const uint64_t low = word - WORD_OF(0x20);
    const uint64_t high = word | (word + WORD_OF(1));
    const uint64_t backslash = (word ^ WORD_OF('\\')) - WORD_OF(1);
    const uint64_t other = (word ^ WORD_OF(reserved)) - WORD_OF(1);
    return !((low | high | backslash | other) & WORD_OF(0x80));
}

/* Returns the length of the first character if it needs no escape, and otherwise 0. */
static size_t plain_char_len(struct slice bytes, uint8_t reserved)
{
    const uint8_t byte = bytes.data[0];
    if (byte >= 0x80)
        return utf8_char_len(bytes);
    return byte >= 0x20 && byte != 0x7F && byte != '\\' && byte != reserved;
}

/* Returns the number of leading bytes that need no escape. */
static size_t plain_len(struct slice bytes, uint8_t reserved)
{
    const size_t word = sizeof(uint64_t);
    size_t done = 0;
    while (done < bytes.len) {
        if (bytes.len >= word) {
            const size_t start = MIN(done, bytes.len - word); /* The last word overlaps the one before. */
            if (word_is_plain(word_at(bytes.data + start), reserved)) {
                done = start + word;
                continue;
            }
        }
        const size_t len = plain_char_len(slice_tail(bytes, done), reserved);
        if (len == 0)
            break;
        done += len;
    }
    return done;
}

static void write_escape(uint8_t *to, uint8_t byte)
{
    static const uint8_t digits[] = "0123456789ABCDEF";
    to[0] = '\\';
    to[1] = 'x';
    to[2] = digits[byte >> 4];
    to[3] = digits[byte & 15];
}

void escape_bytes(struct buffer *out, struct slice bytes, enum escape_style style)
{
    const uint8_t reserved = style == ESCAPE_FIELD ? '\\' : '/';
    const bool leading_dot = style == ESCAPE_ROW && bytes.len > 0 && bytes.data[0] == '.';
    size_t plain = leading_dot ? 0 : plain_len(bytes, reserved);
    while (plain < bytes.len) {
        uint8_t *space = buffer_push(out, plain + ESCAPE_BYTES);
        if (!space)
            return;
        write_escape(slice_write(space, slice_head(bytes, plain)), bytes.data[plain]);
        bytes = slice_tail(bytes, plain + 1);
        plain = plain_len(bytes, reserved);
    }
    buffer_add(out, bytes);
}

static int hex_digit(uint8_t byte)
{
    const int letter = byte | 0x20;
    if (byte >= '0' && byte <= '9')
        return byte - '0';
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

unsigned unescape_bytes(struct buffer *out, struct slice text)
{
    unsigned met = 0;
    struct slice plain;
    while (slice_cut(text, '\\', &plain, &text)) {
        buffer_add(out, plain);
        const int high = text.len >= 3 && text.data[0] == 'x' ? hex_digit(text.data[1]) : -1;
        const int low = high >= 0 ? hex_digit(text.data[2]) : -1;
        buffer_add_byte(out, low >= 0 ? (uint8_t)(high * 16 + low) : '\\');
        text = slice_tail(text, low >= 0 ? 3 : 0);
        met |= low >= 0 ? BACKSLASH_ESCAPING : BACKSLASH_PLAIN;
    }
    buffer_add(out, plain);
    return met;
}

unsigned backslashes_in(struct slice text)
{
    struct buffer ignored = {0};
    const unsigned met = memchr(text.data, '\\', text.len) ? unescape_bytes(&ignored, text) : 0;
    buffer_free(&ignored);
    return met;
}

struct slice unescape_copy(struct arena *arena, struct slice text)
{
    struct buffer bytes = {0};
    unescape_bytes(&bytes, text);
    const char *copy = arena_text(arena, buffer_slice(&bytes));
    const struct slice result = copy ? slice_at(copy, bytes.len) : slice_of("");
    arena->failed |= bytes.failed;
    buffer_free(&bytes);
    return result;
}

struct shown shown_bytes(struct slice bytes)
{
    static const char ellipsis[] = "...";
    struct shown shown = {{0}};
    uint8_t *to = (uint8_t *)shown.text;
    const uint8_t *last_start = to + sizeof shown.text - sizeof ellipsis - ESCAPE_BYTES;
    while (bytes.len > 0 && to <= last_start) {
        const size_t len = plain_char_len(bytes, '\\');
        if (len > 0) {
            to = slice_write(to, slice_head(bytes, len));
        } else {
            write_escape(to, bytes.data[0]);
            to += ESCAPE_BYTES;
        }
        bytes = slice_tail(bytes, MAX(len, 1));
    }
    if (bytes.len > 0)
        memcpy(to, ellipsis, sizeof ellipsis);
    return shown;
}
