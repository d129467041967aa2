#include "engine/import/import_report.h"

#include <inttypes.h>

#include "engine/base/escape.h"

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void append_key_fields(const struct mapping *mapping, struct error *out)
{
    for (size_t i = 0; i < mapping->key_count; i++)
        error_append(out, "%s%s", i > 0 ? "," : "",
                     mapping->key_names[i].len > 0 ? SHOWN(mapping->key_names[i]) : "the first field");
}

static void append_count(struct error *out, uint64_t count, const char *noun, const char *predicate)
{
    if (count > 0)
        error_append(out, "; %" PRIu64 " %s%s %s", count, noun, plural(count), predicate);
}

void import_describe_success(const struct mapping *mapping, const struct load_report *report,
                             struct error *out)
{
    const bool sync = mapping->terms->sync;
    error_describe(out, 0, REASON_NONE, "%s %" PRIu64 " row%s", sync ? "synced" : "imported", report->rows,
                   plural(report->rows));
    if (!mapping->dump && mapping->records > 0) {
        error_append(out, ", keyed by %s", mapping->terms->autokey ? "autokey" : "");
        append_key_fields(mapping, out);
    }
    if (sync)
        error_append(out, ": %" PRIu64 " added, %" PRIu64 " changed, %" PRIu64 " removed", report->added_rows,
                     report->changed_rows, report->removed_rows);
    if (!mapping->dump)
        append_count(out, report->merged_lines, "line", "merged with another of the same key");
    append_count(out, report->empty_lines, "line", "stored nothing");
    append_count(out, report->expired_cells, "cell", "had already expired");
}

int import_explain_conflict(const struct mapping *mapping, struct error *err)
{
    err->code = -EINVAL;
    if (mapping->dump)
        return error_append(err, ", at the same timestamp; let the later line win with repeats=last");
    error_append(err, "%s; the key comes from ", mapping->time_name.len > 0 ? ", at the same time" : "");
    append_key_fields(mapping, err);
    error_append(err, "; choose another field or several with key=, ");
    if (!mapping->terms->sync)
        error_append(err, "give each line a key of its own with autokey, ");
    if (!mapping->terms->sync && mapping->time_name.len == 0)
        error_append(err, "keep the lines as versions with timestamp=, ");
    return error_append(err, "or let the later line win with repeats=last");
}
