#include "engine/formats/record.h"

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

void record_free(struct record *record)
{
    buffer_free(&record->text);
    buffer_free(&record->fields);
}
