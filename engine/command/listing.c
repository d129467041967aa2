#include "engine/command/listing.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/base/escape.h"
#include "engine/base/number.h"
#include "engine/command/invocation.h"

struct formatter {
    const char *name;
    size_t width; /* a value of another length is shown as usual; 0 is any */
    void (*show)(struct buffer *out, struct slice value);
};

static void show_escaped(struct buffer *out, struct slice value)
{
    escape(out, value, ESCAPE_FIELD);
}

/* Unlike the usual form it keeps backslashes; but no byte may break the line or steer a terminal. */
static void show_text(struct buffer *out, struct slice value)
{
    struct slice piece;
    while (slice_cut(value, '\\', &piece, &value)) {
        show_escaped(out, piece);
        buffer_add_byte(out, '\\');
    }
    show_escaped(out, piece);
}

static void show_hex(struct buffer *out, struct slice value)
{
    for (size_t i = 0; i < value.len; i++)
        buffer_printf(out, "%02x", value.data[i]);
}

/* Big-endian, with the sign extended. */
static uint64_t bits_of(struct slice value)
{
    uint64_t bits = value.data[0] & 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < value.len; i++)
        bits = bits << 8 | value.data[i];
    return bits;
}

static void show_integer(struct buffer *out, struct slice value)
{
    format_int64(out, (int64_t)bits_of(value));
}

static void show_boolean(struct buffer *out, struct slice value)
{
    buffer_add_text(out, value.data[0] ? "true" : "false");
}

/* With the fewest digits that read back as the same number. */
static void show_real(struct buffer *out, struct slice value)
{
    const union {
        uint64_t bits;
        double real;
    } wide = {bits_of(value)};
    const union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)wide.bits};
    const bool is_narrow = value.len == sizeof narrow;
    char text[32];
    for (int digits = is_narrow ? 6 : 15; digits <= 17; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, is_narrow ? (double)narrow.real : wide.real);
        if (is_narrow ? strtof(text, NULL) == narrow.real : strtod(text, NULL) == wide.real)
            break;
    }
    buffer_printf(out, "%s%s", text, text[strspn(text, "-0123456789")] ? "" : ".0");
}

static const struct formatter formatters[] = {
    {"toStringBinary", 0, show_escaped}, {"toString", 0, show_text}, {"toHex", 0, show_hex},
    {"toShort", 2, show_integer},        {"toInt", 4, show_integer}, {"toLong", 8, show_integer},
    {"toFloat", 4, show_real},           {"toDouble", 8, show_real}, {"toBoolean", 1, show_boolean},
};

const struct formatter *formatter_find(struct slice name)
{
    const struct slice class = SLICE_LITERAL("c(org.apache.hadoop.hbase.util.Bytes).");
    if (slice_starts_with(name, class))
        name = slice_tail(name, class.len);
    for (size_t i = 0; i < COUNT_OF(formatters); i++)
        if (slice_is(name, formatters[i].name))
            return &formatters[i];
    return NULL;
}

struct listing *listing_new(enum listing_kind kind)
{
    struct listing *listing = malloc(sizeof *listing);
    if (listing)
        *listing = (struct listing){.kind = kind, .max_value_bytes = SIZE_MAX, .timestamp = -1};
    return listing;
}

void listing_free(struct listing *listing)
{
    if (!listing)
        return;
    if (listing->scanner)
        scanner_close(listing->scanner);
    filter_free(listing->filter);
    buffer_free(&listing->formats);
    buffer_free(&listing->line_start);
    buffer_free(&listing->timestamp_text);
    arena_free(&listing->arena);
    free(listing);
}

static const struct formatter *formatter_of(const struct listing *listing, const struct cell *cell)
{
    const struct column_format *formats = BUFFER_ITEMS(&listing->formats, struct column_format);
    for (size_t i = 0; i < BUFFER_COUNT(&listing->formats, struct column_format); i++)
        if (slice_equal(formats[i].column.family, cell->family) &&
            slice_equal(formats[i].column.qualifier, cell->qualifier))
            return formats[i].formatter;
    return listing->formatter;
}

/* At most `max` bytes, without half a character at the end. */
static struct slice shortened(struct slice value, size_t max)
{
    for (size_t back = 1; value.len > max && back < 4 && back <= max; back++)
        if (utf8_char_len(slice_tail(value, max - back)) > back)
            return slice_head(value, max - back);
    return slice_head(value, max);
}

static void show_value(const struct listing *listing, const struct cell *cell, struct buffer *out)
{
    const struct formatter *formatter = formatter_of(listing, cell);
    if (formatter && formatter->width > 0 && formatter->width == cell->value.len)
        formatter->show(out, cell->value);
    else if (formatter && formatter->width == 0)
        formatter->show(out, shortened(cell->value, listing->max_value_bytes));
    else
        show_escaped(out, shortened(cell->value, listing->max_value_bytes));
}

static void show_cell(struct listing *listing, const struct cell *cell, struct buffer *out)
{
    if (cell->timestamp != listing->timestamp) {
        listing->timestamp = cell->timestamp;
        buffer_set(&listing->timestamp_text,
                   slice_of(listing->kind == LISTING_GET ? " timestamp=" : ", timestamp="));
        format_timestamp(&listing->timestamp_text, cell->timestamp);
        buffer_add_text(&listing->timestamp_text, ", value=");
        out->failed |= listing->timestamp_text.failed;
    }
    buffer_add(out, buffer_slice(&listing->line_start));
    show_escaped(out, cell->family);
    buffer_add_byte(out, ':');
    show_escaped(out, cell->qualifier);
    buffer_add(out, buffer_slice(&listing->timestamp_text));
    show_value(listing, cell, out);
    buffer_add_byte(out, '\n');
}

static void show_row(struct listing *listing, const struct row *row, struct buffer *out)
{
    buffer_set(&listing->line_start, slice_of(" "));
    if (listing->kind == LISTING_SCAN) {
        show_escaped(&listing->line_start, row->key);
        buffer_add_text(&listing->line_start, " column=");
    }
    out->failed |= listing->line_start.failed;
    for (size_t i = 0; i < row->count; i++)
        show_cell(listing, &row->cells[i], out);
}

static void take_row(struct listing *listing, const struct row *row, struct buffer *out)
{
    const bool is_new = !listing->inside_row;
    listing->inside_row = row->partial;
    listing->rows += is_new;
    if (listing->kind != LISTING_COUNT) {
        show_row(listing, row, out);
    } else if (is_new && listing->rows % listing->interval == 0) {
        buffer_printf(out, "Current count: %" PRIu64 ", row: ", listing->rows);
        show_escaped(out, row->key);
        buffer_add_byte(out, '\n');
    }
}

int listing_next(struct listing *listing, struct buffer *out, struct call *call)
{
    static const char *const headers[] = {
        [LISTING_GET] = "COLUMN  CELL\n", [LISTING_SCAN] = "ROW  COLUMN+CELL\n", [LISTING_COUNT] = ""};
    struct rows batch;
    int rc = call_check_cancelled(call);
    if (rc == 0)
        rc = scanner_next(listing->scanner, &batch, call);
    if (rc < 0)
        return rc;
    if (!listing->started)
        buffer_add_text(out, headers[listing->kind]);
    listing->started = true;
    for (size_t i = 0; rc > 0 && i < batch.count; i++)
        take_row(listing, &batch.rows[i], out);
    if (rc == 0)
        reply_row_count(out, listing->rows);
    return out->failed ? error_no_memory(&call->error) : rc;
}
