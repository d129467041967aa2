#include "engine/lsm/log/record.h"

enum {
    FLAG_KIND = 3,
    FLAG_NEW_ROW = 4,
    FLAG_EXPIRES = 8,
};

uint8_t *record_put_edit(uint8_t *to, int64_t time, const struct record_edit *edit,
                         const struct record_edit *before)
{
    const struct version *version = &edit->version;
    const bool has_value = edit->kind <= EDIT_APPEND;
    const bool new_row =
        !before || before->family_id != edit->family_id || !slice_equal(before->row, edit->row);
    const bool expires = has_value && version->expires != NEVER;
    *to++ = (uint8_t)(edit->kind | (new_row ? FLAG_NEW_ROW : 0) | (expires ? FLAG_EXPIRES : 0));
    if (new_row)
        to = put_string(put_varint(to, edit->family_id), edit->row);
    if (edit->kind != EDIT_ROW_FLOOR)
        to = put_string(to, edit->qualifier);
    to = put_varint(to, difference_encode(version->timestamp, time));
    if (expires)
        to = put_varint(to, difference_encode(version->expires, version->timestamp));
    return has_value ? put_string(to, version->value) : to;
}

bool record_read_edit(struct reader *in, int64_t time, struct record_edit *edit)
{
    struct version *version = &edit->version;
    const unsigned flags = read_u8(in);
    edit->kind = (enum edit_kind)(flags & FLAG_KIND);
    const bool has_value = edit->kind <= EDIT_APPEND;
    if (flags & FLAG_NEW_ROW) {
        edit->family_id = read_varint(in);
        edit->row = read_bytes(in, read_at_most(in, ROW_KEY_MAX));
    }
    edit->qualifier = read_bytes(in, edit->kind == EDIT_ROW_FLOOR ? 0 : read_at_most(in, QUALIFIER_MAX));
    version->timestamp = difference_decode(read_varint(in), time);
    version->expires = flags & FLAG_EXPIRES ? difference_decode(read_varint(in), version->timestamp) : NEVER;
    version->value = read_bytes(in, has_value ? read_at_most(in, VALUE_MAX) : 0);
    return !in->overrun && edit->row.len > 0 && version->timestamp >= 0 &&
           !(has_value && version->timestamp == NEVER);
}
