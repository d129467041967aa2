#include "engine/base/text/text_line.h"

#include "engine/base/utf8.h"
#include "engine/base/word.h"

static uint64_t beyond_printable_ascii(uint64_t word)
{
    return word_below(word, ' ') | word_equal(word, 0x7F) | word_beyond_ascii(word);
}

/* `text` starts with a whole character. The controls are U+0000 to U+001F and U+007F to U+009F. */
static bool starts_with_control(struct slice text)
{
    return text.data[0] < ' ' || text.data[0] == 0x7F || (text.data[0] == 0xC2 && text.data[1] < 0xA0);
}

bool is_text_line(struct slice value)
{
    struct slice text = slice_chomp(value);
    if (text.len == value.len)
        return false;
    if (text.len >= WORD_BYTES && !any_passes(text, beyond_printable_ascii))
        return true;
    while (text.len > 0) {
        const size_t len = text.data[0] < 0x80 ? 1 : utf8_char_len(text);
        if (len == 0 || starts_with_control(text))
            return false;
        text = slice_tail(text, len);
    }
    return true;
}
