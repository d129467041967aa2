#include "engine/query/decoder.h"

#include <strings.h>

#include "engine/base/escape.h"
#include "engine/query/word.h"

#define UTF8_CHAR_MAX 4
#define CONVERSION_ROOM (64 * KIB)

int decoder_open(struct decoder *decoder, const char *encoding, struct error *err)
{
    *decoder =
        (struct decoder){.encoding = encoding, .binary = encoding && strcasecmp(encoding, "binary") == 0};
    if (!encoding || decoder->binary || strcasecmp(encoding, "UTF-8") == 0)
        return 0;
    /* To iconv an empty name is the locale's encoding, and //IGNORE lets it drop what it cannot read. */
    if (*encoding && !strchr(encoding, '/')) {
        decoder->converter = iconv_open("UTF-8", encoding);
        decoder->converts = (intptr_t)decoder->converter != -1;
    }
    return decoder->converts ? 0 : error_set(err, -EINVAL, "unknown encoding; iconv -l lists them");
}

/* Both of these move text from the front of `*bytes` to `out`, and return false at what cannot become any. */

static bool pass_utf8(struct slice *bytes, struct buffer *out)
{
    size_t len = 0;
    for (size_t step = 1; step > 0 && len < bytes->len; len += step) {
        if (bytes->len - len >= WORD_BYTES && !word_beyond_ascii(word_at(bytes->data + len)))
            step = WORD_BYTES;
        else
            step = bytes->data[len] < 0x80 ? 1 : utf8_char_len(slice_tail(*bytes, len));
    }
    buffer_add(out, slice_head(*bytes, len));
    *bytes = slice_tail(*bytes, len);
    return bytes->len == 0 || (bytes->len < UTF8_CHAR_MAX && !memchr(bytes->data, '\n', bytes->len));
}

/* Without `bytes` it gives up a character that the converter held back to see what follows. */
static bool convert(iconv_t converter, struct slice *bytes, struct buffer *out)
{
    char *from = bytes ? (char *)bytes->data : NULL;
    int failure = E2BIG;
    while (failure == E2BIG && buffer_room(out, CONVERSION_ROOM)) {
        char *to = (char *)out->data + out->len;
        size_t room = CONVERSION_ROOM;
        failure = iconv(converter, &from, bytes ? &bytes->len : NULL, &to, &room) == (size_t)-1 ? errno : 0;
        out->len += CONVERSION_ROOM - room;
    }
    if (bytes)
        bytes->data = (const uint8_t *)from;
    return failure != EILSEQ;
}

static int refuse_held(const struct decoder *decoder, struct error *err)
{
    const struct slice held = buffer_slice(&decoder->held);
    const bool marked =
        slice_starts_with(held, slice_of("\xFF\xFE")) || slice_starts_with(held, slice_of("\xFE\xFF"));
    return error_set(
        err, -EINVAL,
        "the byte \\x%02X is not %s here; name the file's encoding, as in encoding=%s, or take any "
        "bytes with encoding=binary",
        held.data[0], decoder->encoding ? decoder->encoding : "UTF-8", marked ? "UTF-16" : "CP1252");
}

int decoder_add(struct decoder *decoder, struct slice bytes, struct buffer *out, struct error *err)
{
    if (decoder->binary) {
        buffer_add(out, bytes);
        return buffer_check(out, err);
    }
    buffer_add(&decoder->held, bytes);
    if (decoder->held.failed || !decoder->held.data)
        return error_no_memory(err);
    struct slice rest = buffer_slice(&decoder->held);
    const bool readable = decoder->converts ? convert(decoder->converter, &rest, out) : pass_utf8(&rest, out);
    buffer_consume(&decoder->held, decoder->held.len - rest.len);
    if (out->failed)
        return error_no_memory(err);
    return readable ? 0 : refuse_held(decoder, err);
}

int decoder_finish(struct decoder *decoder, struct buffer *out, struct error *err)
{
    if (decoder->held.len > 0)
        return refuse_held(decoder, err);
    if (decoder->converts)
        convert(decoder->converter, NULL, out);
    return buffer_check(out, err);
}

void decoder_close(struct decoder *decoder)
{
    if (decoder->converts)
        iconv_close(decoder->converter);
    buffer_free(&decoder->held);
}
