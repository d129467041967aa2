#include "engine/formats/tsv.h"

#include "engine/formats/own_escapes.h"

static size_t field_number(const struct record *record)
{
    return BUFFER_COUNT(&record->fields, struct field) + 1;
}

/* take_escaped and take_as_typed move a field from `*text` to the record. If `goes_on`, the field continues
 * in later input, and an escape that may be incomplete is left unread. */

static int take_escaped(struct record *record, struct slice *text, bool goes_on, struct error *err)
{
    record->backslashes |= unescape_own(&record->text, text, record_open_field(record).len == 0, goes_on);
    if (record->backslashes != BACKSLASH_BOTH)
        return 0;
    return error_set(
        err, -EINVAL,
        "field %zu has both \\xHH and a plain backslash; add format=csv if it has no escapes, or "
        "write each backslash as \\x5C",
        field_number(record));
}

static int take_as_typed(struct record *record, struct slice *text, bool goes_on, bool refuses_escapes,
                         struct error *err)
{
    size_t len = text->len;
    for (struct slice rest = *text, plain; refuses_escapes && slice_cut(rest, '\\', &plain, &rest);) {
        if (goes_on && rest.len < ESCAPE_BYTES - 1) {
            len -= rest.len + 1;
            break;
        }
        const struct slice code = slice_head(rest, ESCAPE_BYTES - 1);
        if (slice_is(code, "x5C") || slice_is(code, "x09") || slice_is(code, "x0A"))
            return error_set(err, -EINVAL,
                             "field %zu holds \\%s; add escaped if that stands for a byte, as in cellfs's "
                             "outputs, or verbatim to keep it as typed",
                             field_number(record), SHOWN(code));
    }
    buffer_add(&record->text, slice_head(*text, len));
    *text = slice_tail(*text, len);
    return 0;
}

int tsv_read(uint8_t separator, enum tsv_escapes escapes, struct record *record, struct slice *input,
             struct error *err)
{
    bool whole = false;
    for (size_t separator_len = 1; !whole && separator_len > 0;) {
        size_t len = 0;
        while (len < input->len && input->data[len] != separator && !is_line_end(input->data[len]))
            len++;
        const bool goes_on = len == input->len;
        const bool ends_line = !goes_on && input->data[len] != separator;
        separator_len = ends_line ? line_end_len(slice_tail(*input, len)) : !goes_on;

        struct slice text = slice_head(*input, len);
        const int rc = escapes == TSV_UNDO_ESCAPES
                           ? take_escaped(record, &text, goes_on, err)
                           : take_as_typed(record, &text, goes_on, escapes == TSV_REFUSE_ESCAPES, err);
        if (rc < 0)
            return rc;
        *input = slice_tail(*input, len - text.len + separator_len);
        if (separator_len > 0) {
            record_end_field(record, record->text.len, false);
            whole = ends_line;
        }
    }
    record->next_line += whole;
    const int rc = record_check(record, VALUE_MAX, err);
    return rc < 0 ? rc : whole;
}
