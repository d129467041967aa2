#include "engine/query/record.h"

int record_check(const struct record *record, size_t open_max, struct error *err)
{
    if (record->text.failed || record->fields.failed)
        return error_no_memory(err);
    if (record_open_field(record).len > open_max)
        return error_set(err, -EFBIG, "a field is longer than %zu MiB; is a quote or a line left open?",
                         VALUE_MAX / MIB);
    if (record->text.len > RECORD_BYTES_MAX)
        return error_set(err, -EFBIG, "its fields exceed %zu MiB together; spread the row over several lines",
                         RECORD_BYTES_MAX / MIB);
    if (BUFFER_COUNT(&record->fields, struct field) > RECORD_FIELDS_MAX)
        return error_set(err, -EFBIG, "it has more than %zu fields", RECORD_FIELDS_MAX);
    return 0;
}

struct fields record_fields(const struct record *record)
{
    return (struct fields){
        .text = record->text.data ? record->text.data : slice_of("").data,
        .items = BUFFER_ITEMS(&record->fields, struct field),
        .count = BUFFER_COUNT(&record->fields, struct field),
        .line = record->line,
    };
}

void record_clear(struct record *record)
{
    buffer_clear(&record->text);
    buffer_clear(&record->fields);
    record->open_field = 0;
    record->line = record->next_line;
}

void record_free(struct record *record)
{
    buffer_free(&record->text);
    buffer_free(&record->fields);
}
