#include "engine/query/lines.h"

#include "engine/base/number.h"
#include "engine/base/spelling.h"
#include "engine/query/csv.h"
#include "engine/query/dump.h"
#include "engine/query/json.h"
#include "engine/query/tsv.h"

/* The line that a piece is writing, which a wide row fills over several calls. */
struct line {
    const struct line_style *style;
    struct buffer *out;
    bool open;
    size_t columns_passed;
    struct buffer placed; /* of const struct cell *: a row's cells in the order of the header */
};

static void write_field(const struct line_style *style, struct buffer *out, struct slice bytes)
{
    if (style->kind == OUTPUT_CSV)
        csv_write(out, bytes, style->verbatim);
    else
        tsv_write(out, bytes);
}

static inline void write_separators(const struct line_style *style, struct buffer *out, size_t count)
{
    for (; count > 0; count--)
        buffer_add_byte(out, style->kind == OUTPUT_CSV ? ',' : '\t');
}

static void write_column_names(const struct line_style *style, struct buffer *out)
{
    struct buffer name = {0};
    for (size_t i = 0; i < column_set_count(&style->header->columns); i++) {
        const struct column *column = column_set_at(&style->header->columns, i);
        buffer_set(&name, column->family);
        buffer_add_byte(&name, ':');
        buffer_add(&name, column->qualifier);
        write_separators(style, out, 1);
        write_field(style, out, buffer_slice(&name));
        out->failed |= name.failed;
    }
    buffer_free(&name);
}

void lines_write_header(const struct line_style *style, struct buffer *out)
{
    if (style->kind == OUTPUT_CELLS) {
        for (size_t i = 0; i < DUMP_FIELD_COUNT; i++)
            buffer_printf(out, "%s%c", dump_header[i], i + 1 < DUMP_FIELD_COUNT ? '\t' : '\n');
    } else if (style->header) {
        buffer_add_text(out, KEY_NAME);
        write_column_names(style, out);
        buffer_add_byte(out, '\n');
    }
}

static void write_key(struct line *line, const struct row *row)
{
    if (line->open)
        return;
    spelling_add(line->out, row->key, ESCAPE_ROW);
    buffer_add_byte(line->out, '\n');
}

static void write_object(struct line *line, const struct row *row)
{
    if (!line->open)
        json_write_opening(line->out, row->key);
    for (size_t i = 0; i < row->count; i++)
        json_write_member(line->out, &row->cells[i]);
    if (!row->partial)
        json_write_closing(line->out);
}

static void write_versions(struct line *line, const struct row *row)
{
    struct buffer *out = line->out;
    for (const struct cell *cell = row->cells; cell < row->cells + row->count; cell++) {
        tsv_write(out, row->key);
        buffer_add_byte(out, '\t');
        tsv_write(out, cell->family);
        buffer_add_byte(out, ':');
        tsv_write(out, cell->qualifier);
        buffer_add_byte(out, '\t');
        format_int64(out, cell->timestamp);
        buffer_add_byte(out, '\t');
        tsv_write(out, cell->value);
        buffer_add_byte(out, '\t');
        if (cell->expires != NEVER)
            format_int64(out, cell->expires);
        buffer_add_byte(out, '\n');
    }
}

static inline void write_value(struct line *line, size_t column, struct slice value)
{
    write_separators(line->style, line->out, column + 1 - line->columns_passed);
    write_field(line->style, line->out, value);
    line->columns_passed = column + 1;
}

/* Only a store that cannot read one moment twice brings this about. */
static int refuse_new_column(const struct cell *cell, struct error *err)
{
    return error_set(
        err, -ESTALE,
        "the column %s:%s appeared after the header was written; name those you want with columns=",
        SHOWN(cell->family), SHOWN(cell->qualifier));
}

static int write_values(struct line *line, const struct row *row, struct error *err)
{
    const struct header *header = line->style->header;
    const size_t count = column_set_count(&header->columns);
    const struct cell **placed = NULL;
    if (header->reordered) {
        placed = (const struct cell **)(void *)buffer_room(&line->placed, count * sizeof(struct cell *));
        if (!placed)
            return error_no_memory(err);
        memset((void *)placed, 0, count * sizeof(struct cell *));
    }
    for (const struct cell *cell = row->cells; cell < row->cells + row->count; cell++) {
        const size_t column = column_set_find(&header->columns, cell, line->columns_passed);
        if (column == count)
            return refuse_new_column(cell, err);
        if (placed)
            placed[column] = cell;
        else
            write_value(line, column, cell->value);
    }
    for (size_t column = 0; placed && column < count; column++)
        if (placed[column])
            write_value(line, column, placed[column]->value);
    return 0;
}

static int write_fields(struct line *line, const struct row *row, struct error *err)
{
    if (!line->open) {
        write_field(line->style, line->out, row->key);
        line->columns_passed = 0;
    }
    const int rc = write_values(line, row, err);
    if (!row->partial) {
        write_separators(line->style, line->out,
                         column_set_count(&line->style->header->columns) - line->columns_passed);
        buffer_add_byte(line->out, '\n');
    }
    return rc;
}

static int render(const void *context, void *state, const struct rows *batch, struct buffer *out,
                  struct error *err)
{
    struct line *line = state;
    line->style = context;
    line->out = out;
    for (const struct row *row = batch->rows; row < batch->rows + batch->count; row++) {
        if (line->style->kind == OUTPUT_KEYS)
            write_key(line, row);
        else if (line->style->kind == OUTPUT_JSONL)
            write_object(line, row);
        else if (line->style->kind == OUTPUT_CELLS)
            write_versions(line, row);
        else if (write_fields(line, row, err) < 0)
            return err->code;
        line->open = row->partial;
    }
    return 0;
}

static void free_line(void *state)
{
    buffer_free(&((struct line *)state)->placed);
}

struct renderer lines_renderer(const struct line_style *style)
{
    return (struct renderer){render, style, sizeof(struct line), free_line};
}
