#include "engine/command/handlers/listing.h"

#include <inttypes.h>
#include <stdlib.h>

#include "engine/base/escape.h"
#include "engine/base/text/number.h"
#include "engine/command/call/invocation.h"

#define STEP_BYTES (256 * KIB)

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
    scanner_close(listing->scanner);
    filter_free(listing->filter);
    buffer_free(&listing->formats);
    buffer_free(&listing->line_start);
    buffer_free(&listing->timestamp_text);
    buffer_free(&listing->value.after);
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

/* Adds the cell's value, and returns the buffer to which the rest of the line must be added. */
static struct buffer *show_value(struct listing *listing, const struct cell *cell, struct buffer *out)
{
    const struct formatter *formatter = formatter_of(listing, cell);
    if (formatter && formatter->width > 0 && formatter->width == cell->value.len) {
        formatter->show(out, cell->value);
        return out;
    }
    const struct encoding encoding = {formatter && formatter->width == 0 ? formatter->show : show_escaped,
                                      utf8_head};
    return long_value_add(&listing->value, out, utf8_head(cell->value, listing->max_value_bytes), encoding);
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
    buffer_add_byte(show_value(listing, cell, out), '\n');
}

static void begin_row(struct listing *listing, struct slice key, struct buffer *out)
{
    listing->rows++;
    if (listing->kind == LISTING_COUNT) {
        if (listing->rows % listing->interval != 0)
            return;
        buffer_printf(out, "Current count: %" PRIu64 ", row: ", listing->rows);
        show_escaped(out, key);
        buffer_add_byte(out, '\n');
        return;
    }
    buffer_set(&listing->line_start, slice_of(" "));
    if (listing->kind == LISTING_SCAN) {
        show_escaped(&listing->line_start, key);
        buffer_add_text(&listing->line_start, " column=");
    }
    out->failed |= listing->line_start.failed;
}

/* Shows the next piece of a value or the next cell, or else passes on to the next row. */
static void step(struct listing *listing, struct buffer *out)
{
    const struct row *row = listing->batch.rows;
    if (!listing->inside_row)
        begin_row(listing, row->key, out);
    listing->inside_row = true;
    if (long_value_is_due(&listing->value)) {
        long_value_go_on(&listing->value, out);
    } else if (listing->kind != LISTING_COUNT && listing->cells_shown < row->count) {
        show_cell(listing, &row->cells[listing->cells_shown++], out);
    } else {
        listing->inside_row = row->partial;
        listing->cells_shown = 0;
        listing->batch.rows++;
        listing->batch.count--;
    }
}

int listing_next(struct listing *listing, struct buffer *out, struct call *call)
{
    static const char *const headers[] = {
        [LISTING_GET] = "COLUMN  CELL\n", [LISTING_SCAN] = "ROW  COLUMN+CELL\n", [LISTING_COUNT] = ""};
    int rc = call_check_cancelled(call);
    if (rc == 0)
        rc = listing->batch.count > 0 ? 1 : scanner_next(listing->scanner, &listing->batch, call);
    if (rc < 0)
        return rc;
    if (!listing->started)
        buffer_add_text(out, headers[listing->kind]);
    listing->started = true;
    for (const size_t end = out->len + STEP_BYTES; listing->batch.count > 0 && out->len < end;)
        step(listing, out);
    if (rc == 0)
        reply_row_count(out, listing->rows);
    return out->failed ? error_no_memory(&call->error) : rc;
}
