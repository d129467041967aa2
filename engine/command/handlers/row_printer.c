#include "engine/command/handlers/row_printer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "engine/base/text/number.h"
#include "engine/command/call/invocation.h"

#define STEP_BYTES (256 * KIB)

struct row_printer *row_printer_new(enum row_printer_kind kind)
{
    struct row_printer *printer = malloc(sizeof *printer);
    if (printer)
        *printer = (struct row_printer){.kind = kind, .max_value_bytes = SIZE_MAX, .timestamp = -1};
    return printer;
}

void row_printer_free(struct row_printer *printer)
{
    if (!printer)
        return;
    scanner_close(printer->scanner);
    filter_free(printer->filter);
    buffer_free(&printer->formats);
    buffer_free(&printer->line_start);
    buffer_free(&printer->timestamp_text);
    buffer_free(&printer->value.after);
    arena_free(&printer->arena);
    free(printer);
}

static const struct formatter *formatter_of(const struct row_printer *printer, const struct cell *cell)
{
    const struct column_format *formats = BUFFER_ITEMS(&printer->formats, struct column_format);
    for (size_t i = 0; i < BUFFER_COUNT(&printer->formats, struct column_format); i++)
        if (slice_equal(formats[i].column.family, cell->family) &&
            slice_equal(formats[i].column.qualifier, cell->qualifier))
            return formats[i].formatter;
    return printer->formatter;
}

/* Adds the cell's value, and returns the buffer to which the rest of the line must be added. */
static struct buffer *show_value(struct row_printer *printer, const struct cell *cell, struct buffer *out)
{
    const struct formatter *formatter = formatter_of(printer, cell);
    if (formatter && formatter->width > 0 && formatter->width == cell->value.len) {
        formatter->show(out, cell->value);
        return out;
    }
    const struct encoding encoding = {formatter && formatter->width == 0 ? formatter->show : formatter_escape,
                                      utf8_head};
    return long_value_add(&printer->value, out, utf8_head(cell->value, printer->max_value_bytes), encoding);
}

static void show_cell(struct row_printer *printer, const struct cell *cell, struct buffer *out)
{
    if (cell->timestamp != printer->timestamp) {
        printer->timestamp = cell->timestamp;
        buffer_set(&printer->timestamp_text,
                   slice_of(printer->kind == PRINT_GET ? " timestamp=" : ", timestamp="));
        format_timestamp(&printer->timestamp_text, cell->timestamp);
        buffer_add_text(&printer->timestamp_text, ", value=");
        out->failed |= printer->timestamp_text.failed;
    }
    buffer_add(out, buffer_slice(&printer->line_start));
    formatter_escape(out, cell->family);
    buffer_add_byte(out, ':');
    formatter_escape(out, cell->qualifier);
    buffer_add(out, buffer_slice(&printer->timestamp_text));
    buffer_add_byte(show_value(printer, cell, out), '\n');
}

static void begin_row(struct row_printer *printer, struct slice key, struct buffer *out)
{
    printer->rows++;
    if (printer->kind == PRINT_COUNT) {
        if (printer->rows % printer->interval != 0)
            return;
        buffer_printf(out, "Current count: %" PRIu64 ", row: ", printer->rows);
        formatter_escape(out, key);
        buffer_add_byte(out, '\n');
        return;
    }
    buffer_set(&printer->line_start, slice_of(" "));
    if (printer->kind == PRINT_SCAN) {
        formatter_escape(&printer->line_start, key);
        buffer_add_text(&printer->line_start, " column=");
    }
    out->failed |= printer->line_start.failed;
}

/* Prints the next piece of a long value, or the next cell, or else moves to the next row. */
static void step(struct row_printer *printer, struct buffer *out)
{
    const struct row *row = printer->batch.rows;
    if (!printer->inside_row)
        begin_row(printer, row->key, out);
    printer->inside_row = true;
    if (long_value_is_due(&printer->value)) {
        long_value_go_on(&printer->value, out);
    } else if (printer->kind != PRINT_COUNT && printer->cells_shown < row->count) {
        show_cell(printer, &row->cells[printer->cells_shown++], out);
    } else {
        printer->inside_row = row->partial;
        printer->cells_shown = 0;
        printer->batch.rows++;
        printer->batch.count--;
    }
}

int row_printer_next(struct row_printer *printer, struct buffer *out, struct call *call)
{
    static const char *const headers[] = {
        [PRINT_GET] = "COLUMN  CELL\n", [PRINT_SCAN] = "ROW  COLUMN+CELL\n", [PRINT_COUNT] = ""};
    int rc = call_check_cancelled(call);
    if (rc == 0)
        rc = printer->batch.count > 0 ? 1 : scanner_next(printer->scanner, &printer->batch, call);
    if (rc < 0)
        return rc;
    if (!printer->started)
        buffer_add_text(out, headers[printer->kind]);
    printer->started = true;
    for (const size_t end = out->len + STEP_BYTES; printer->batch.count > 0 && out->len < end;)
        step(printer, out);
    if (rc == 0)
        reply_add_row_count(out, printer->rows);
    return out->failed ? error_no_memory(&call->error) : rc;
}
