#include "engine/query/tsv.h"

/* The start of a field, without an escape that the end of the input may have cut. */
static struct slice without_cut_escape(struct slice text)
{
    for (size_t back = 1; back < ESCAPE_BYTES && back <= text.len; back++)
        if (text.data[text.len - back] == '\\')
            return slice_head(text, text.len - back);
    return text;
}

int tsv_read(uint8_t separator, struct record *record, struct slice *input, struct error *err)
{
    bool whole = false;
    for (size_t mark_len = 1; !whole && mark_len > 0;) {
        size_t len = 0;
        while (len < input->len && input->data[len] != separator && !is_line_end(input->data[len]))
            len++;
        const bool ends_line = len < input->len && input->data[len] != separator;
        const struct slice text = len < input->len ? slice_head(*input, len) : without_cut_escape(*input);
        mark_len = ends_line ? line_end_len(slice_tail(*input, len)) : len < input->len;

        record->backslashes |= unescape(&record->text, text);
        if (record->backslashes == BACKSLASH_BOTH)
            return error_set(err, -EINVAL,
                             "field %zu has both \\xHH and a plain backslash; add format=csv if it has no "
                             "escapes, or write each backslash as \\x5C",
                             BUFFER_COUNT(&record->fields, struct field) + 1);
        *input = slice_tail(*input, text.len + mark_len);
        if (mark_len > 0) {
            record_end_field(record, record->text.len, false);
            whole = ends_line;
        }
    }
    record->next_line += whole;
    const int rc = record_check(record, VALUE_MAX, err);
    return rc < 0 ? rc : whole;
}
