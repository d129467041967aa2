#include "engine/lsm/offline/survey.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "engine/base/escape.h"

static void add_quoted(struct buffer *out, struct slice bytes)
{
    buffer_add_byte(out, '\'');
    escape_bytes(out, bytes, ESCAPE_FIELD);
    buffer_add_byte(out, '\'');
}

/* Describes a bound. If it is the successor of a key, it is described in terms of that key. */
static void add_bound(struct buffer *out, struct slice key, const char *as_itself, const char *as_successor)
{
    const bool is_successor = key.len > 1 && key.data[key.len - 1] == 0;
    buffer_add_text(out, is_successor ? as_successor : as_itself);
    add_quoted(out, slice_head(key, key.len - is_successor));
}

void survey_format_rows(struct buffer *out, struct key_range rows)
{
    if (rows.stop.len == rows.start.len + 1 && slice_starts_with(rows.stop, rows.start) &&
        rows.stop.data[rows.start.len] == 0) {
        buffer_add_text(out, "row ");
        add_quoted(out, rows.start);
        return;
    }
    buffer_add_text(out, rows.start.len + rows.stop.len > 0 ? "rows" : "all rows");
    if (rows.start.len > 0)
        add_bound(out, rows.start, " from ", " after ");
    if (rows.stop.len > 0)
        add_bound(out, rows.stop, rows.start.len > 0 ? " and before " : " before ", " through ");
}

void survey_format_time(struct buffer *out, int64_t ms)
{
    struct tm parts = {0};
    char text[64];
    gmtime_r(&(time_t){ms / 1000}, &parts);
    buffer_add(out, slice_at(text, strftime(text, sizeof text, "%FT%T", &parts)));
    buffer_printf(out, ".%03dZ", (int)(ms % 1000));
}

void survey_tell(struct survey *survey, struct finding finding)
{
    finding.text = buffer_text(&survey->line);
    buffer_printf(&survey->report, "%s\n", finding.text);
    survey->report.failed |= survey->line.failed;
    survey->verdict->has_losses |= finding.kind != FINDING_DAMAGE && finding.kind != FINDING_REMARK;
    if (survey->sink && !survey->line.failed)
        survey->sink->receive(survey->sink->context, &finding);
    buffer_clear(&survey->line);
}

bool survey_keep(struct survey *survey, const char *name)
{
    for (size_t i = 0; i < BUFFER_COUNT(&survey->damaged, struct file_name); i++)
        if (strcmp(BUFFER_ITEMS(&survey->damaged, struct file_name)[i].text, name) == 0)
            return false;
    struct file_name *kept = buffer_push(&survey->damaged, sizeof *kept);
    if (kept)
        (void)snprintf(kept->text, sizeof kept->text, "%s", name);
    return true;
}

static __attribute__((format(printf, 3, 0))) void
tell_formatted(struct survey *survey, enum finding_kind kind, const char *format, va_list arguments)
{
    char text[512];
    (void)vsnprintf(text, sizeof text, format, arguments);
    buffer_add_text(&survey->line, text);
    survey_tell(survey, (struct finding){.kind = kind});
}

void survey_damage(struct survey *survey, const char *name, const char *format, ...)
{
    survey->verdict->damaged_files += survey_keep(survey, name);
    buffer_printf(&survey->line, "damaged: %s: ", name);
    va_list arguments;
    va_start(arguments, format);
    tell_formatted(survey, FINDING_DAMAGE, format, arguments);
    va_end(arguments);
}

void survey_remark(struct survey *survey, const char *format, ...)
{
    buffer_add_text(&survey->line, "note: ");
    va_list arguments;
    va_start(arguments, format);
    tell_formatted(survey, FINDING_REMARK, format, arguments);
    va_end(arguments);
}

void survey_loss(struct survey *survey, const struct table *table, uint64_t family_id, struct key_range rows,
                 const struct slice *qualifier, const char *consequence)
{
    const struct family *family = table_family_by_id(table, family_id);
    if (!family)
        return;
    struct buffer *line = &survey->line;
    if (table->snapshot)
        buffer_printf(line, "lost: snapshot %s, ", table->snapshot);
    else
        buffer_printf(line, "lost: table %s, ", table_shown_name(table->name));
    if (family_is_scratch(family)) {
        buffer_add_text(line, "scratch files, ");
    } else {
        buffer_add_text(line, "family ");
        escape_bytes(line, family->schema->name, ESCAPE_FIELD);
        buffer_add_text(line, ", ");
    }
    survey_format_rows(line, rows);
    if (qualifier) {
        buffer_add_text(line, ", qualifier ");
        add_quoted(line, *qualifier);
    }
    buffer_add_text(line, consequence);
    survey_tell(survey, (struct finding){.kind = FINDING_LOST_CELLS,
                                         .table = table->name,
                                         .snapshot = table->snapshot,
                                         .family = family->schema->name,
                                         .rows = rows});
}
