#include "engine/base/text/base64.h"

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(struct buffer *out, struct slice bytes)
{
    uint8_t *to = buffer_push(out, (bytes.len + 2) / 3 * 4);
    for (size_t at = 0; to && at < bytes.len; at += 3) {
        const size_t len = MIN(bytes.len - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (i < len ? bytes.data[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            *to++ = (uint8_t)(i <= len ? digits[group >> (18 - 6 * i) & 63] : '=');
    }
}

bool base64_decode(struct slice text, uint8_t *to, size_t *len)
{
    uint8_t values[256] = {0}; /* Holds each digit's value plus one, and 0 for other bytes. */
    for (uint8_t i = 0; i < 64; i++)
        values[(uint8_t)digits[i]] = i + 1;
    for (int padding = 0; padding < 2 && text.len > 0 && text.data[text.len - 1] == '='; padding++)
        text.len--;

    uint32_t pending = 0;
    unsigned bits = 0;
    *len = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (values[text.data[i]] == 0)
            return false;
        pending = (pending & 0xFF) << 6 | (values[text.data[i]] - 1U);
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            to[(*len)++] = (uint8_t)(pending >> bits);
        }
    }
    return bits < 6;
}
