#include "engine/formats/decoder.h"

#include "engine/base/escape.h"
#include "engine/base/word.h"

#define UTF8_CHAR_MAX 4
#define CONVERSION_ROOM (64 * KIB)

#define ENCODING_NAME_MAX 40
#define SIGNATURE_BYTES_MAX 4

/* Returns iconv's name for an encoding as Python spells it. Python ignores hyphens and underscores, and iconv
 * knows most names without them. The table has the names that iconv spells differently. */
static const char *iconv_spelling(const char *encoding, char bare[static ENCODING_NAME_MAX])
{
    static const char *const aliases[][2] = {
        {"utf8sig", "utf8"},
        {"macroman", "MACINTOSH"},
        {"maciceland", "MAC-IS"},
        {"maclatin2", "MAC-CENTRALEUROPE"},
        {"cp65001", "utf8"},
        {"eucjisx0213", "EUC-JISX0213"},
        {"shiftjis", "SJIS"},
        {"shiftjisx0213", "SHIFT_JISX0213"},
        {"koi8t", "KOI8-T"},
        {"usascii", "ASCII"},
        {"kz1048", "RK1048"},
        {"ptcp154", "PT154"},
        {"iso2022jp3", "ISO-2022-JP-3"},
    };
    size_t len = 0;
    for (const char *at = encoding; *at && len + 1 < ENCODING_NAME_MAX; at++)
        if (*at != '-' && *at != '_')
            bare[len++] = (char)ascii_lower((uint8_t)*at);
    bare[len] = '\0';
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (strcmp(bare, aliases[i][0]) == 0)
            return aliases[i][1];
    return bare;
}

static bool try_converter(struct decoder *decoder, const char *name)
{
    /* Refuse an empty name, which iconv takes as the locale's, and //IGNORE, which drops invalid bytes. */
    if (!*name || strchr(name, '/'))
        return false;
    decoder->converter = iconv_open("UTF-8", name);
    decoder->converts = (intptr_t)decoder->converter != -1;
    return decoder->converts;
}

static int set_encoding(struct decoder *decoder, const char *encoding, struct error *err)
{
    if (decoder->converts)
        iconv_close(decoder->converter);
    decoder->converts = false;
    decoder->encoding = encoding;
    char bare[ENCODING_NAME_MAX];
    const char *spelling = iconv_spelling(encoding, bare);
    if (strcmp(spelling, "utf8") == 0 || try_converter(decoder, encoding) || try_converter(decoder, spelling))
        return 0;
    return error_set(err, -EINVAL, "unknown encoding; iconv -l lists them");
}

int decoder_open(struct decoder *decoder, const char *encoding, struct error *err)
{
    *decoder = (struct decoder){.binary = encoding && keyword_is(slice_of(encoding), "binary")};
    return !encoding || decoder->binary ? 0 : set_encoding(decoder, encoding, err);
}

/* Looks at the first bytes of the file. A byte order mark sets the encoding, and a compressed file is
 * refused. */
static int read_signature(struct decoder *decoder, struct error *err)
{
    static const struct {
        struct slice bytes;
        const char *encoding;
        const char *refusal;
    } signatures[] = {
        {SLICE_LITERAL("\xEF\xBB\xBF"), .encoding = "UTF-8"},
        {SLICE_LITERAL("\xFF\xFE\0\0"), .encoding = "UTF-32LE"},
        {SLICE_LITERAL("\0\0\xFE\xFF"), .encoding = "UTF-32BE"},
        {SLICE_LITERAL("\xFF\xFE"), .encoding = "UTF-16LE"},
        {SLICE_LITERAL("\xFE\xFF"), .encoding = "UTF-16BE"},
        {SLICE_LITERAL("\x1F\x8B\x08"), .refusal = "compressed with gzip; add .gz to its name or to format="},
        {SLICE_LITERAL("PK\x03\x04"), .refusal = "a zip archive or a workbook; unpack it, or save it as CSV"},
        {SLICE_LITERAL("\x28\xB5\x2F\xFD"), .refusal = "compressed with zstd; decompress it first"},
        {SLICE_LITERAL("\xFD"
                       "7zX"),
         .refusal = "compressed with xz; decompress it first"},
    };
    decoder->started = true;
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        if (!slice_starts_with(buffer_slice(&decoder->held), signatures[i].bytes))
            continue;
        if (signatures[i].refusal)
            return error_set(err, -EINVAL, "the file is %s", signatures[i].refusal);
        return decoder->binary ? 0 : set_encoding(decoder, signatures[i].encoding, err);
    }
    return 0;
}

/* pass_utf8 and convert move text from the front of `*bytes` to `out`. They return false at bytes that are
 * not valid in the encoding. */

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

/* Runs iconv. If `bytes` is NULL, flushes any character that iconv was holding back. */
static bool convert(iconv_t converter, struct slice *bytes, struct buffer *out)
{
    char *from = bytes ? (char *)bytes->data : NULL;
    int failure = E2BIG;
    while (failure == E2BIG && buffer_reserve(out, CONVERSION_ROOM)) {
        char *to = (char *)out->data + out->len;
        size_t room = CONVERSION_ROOM;
        failure = iconv(converter, &from, bytes ? &bytes->len : NULL, &to, &room) == (size_t)-1 ? errno : 0;
        out->len += CONVERSION_ROOM - room;
    }
    if (bytes)
        bytes->data = (const uint8_t *)from;
    return failure != EILSEQ;
}

/* Reports an invalid byte. No encoding is suggested, since a wrong guess would usually load garbled text. */
static int refuse_held(struct decoder *decoder, struct error *err)
{
    decoder->misread = true;
    return error_set(
        err, -EINVAL,
        "the byte \\x%02X is not %s here; name the file's encoding with encoding=, as the program "
        "that wrote it or iconv -l calls it",
        decoder->held.data[0], decoder->encoding ? decoder->encoding : "UTF-8");
}

static int decode_held(struct decoder *decoder, struct buffer *out, struct error *err)
{
    const int rc = decoder->started ? 0 : read_signature(decoder, err);
    if (rc < 0 || !decoder->held.data)
        return rc;
    struct slice rest = buffer_slice(&decoder->held);
    bool readable = true;
    if (decoder->binary) {
        buffer_add(out, rest);
        rest.len = 0;
    } else {
        readable = decoder->converts ? convert(decoder->converter, &rest, out) : pass_utf8(&rest, out);
    }
    buffer_consume(&decoder->held, decoder->held.len - rest.len);
    if (out->failed)
        return error_no_memory(err);
    return readable ? 0 : refuse_held(decoder, err);
}

int decoder_add(struct decoder *decoder, struct slice bytes, struct buffer *out, struct error *err)
{
    buffer_add(&decoder->held, bytes);
    if (decoder->held.failed)
        return error_no_memory(err);
    return decoder->started || decoder->held.len >= SIGNATURE_BYTES_MAX ? decode_held(decoder, out, err) : 0;
}

int decoder_finish(struct decoder *decoder, struct buffer *out, struct error *err)
{
    const int rc = decoder->started ? 0 : decode_held(decoder, out, err);
    if (rc < 0)
        return rc;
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
