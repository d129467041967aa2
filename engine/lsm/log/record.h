/* The payload of a log record: the edits of one atomic change, already settled, so that replay reads nothing.
 *
 *   varint time | edits
 *   edit: u8 flags | [family id | row] | [qualifier] | timestamp | [expires] | [value]
 *
 * docs/format.md has the details. */
#pragma once

#include "engine/lsm/types/coding.h"
#include "engine/lsm/types/version.h"

#define RECORD_EDIT_OVERHEAD (1 + 6 * VARINT_BYTES_MAX)

enum edit_kind {
    EDIT_PUT,
    EDIT_APPEND, /* a put of the column's latest put in the same memstore, followed by the value */
    EDIT_FLOOR,
    EDIT_ROW_FLOOR,
};

struct record_edit {
    enum edit_kind kind;
    uint64_t family_id;
    struct slice row;
    struct slice qualifier;
    struct version version; /* a floor has only the timestamp */
};

/* `before` is the record's edit before, or NULL. */
uint8_t *record_put_edit(uint8_t *to, int64_t time, const struct record_edit *edit,
                         const struct record_edit *before);

/* Replaces the edit before, or a zeroed one, with the next. Returns false if that is malformed. */
MUST_CHECK bool record_read_edit(struct reader *in, int64_t time, struct record_edit *edit);
