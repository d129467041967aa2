/* The payload of a log record holds the edits of one atomic change. They have their final timestamps and
 * values, so replay reads no other data.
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
    EDIT_APPEND, /* A put that appends to the value of the column's latest put in the same memstore. */
    EDIT_FLOOR,
    EDIT_ROW_FLOOR,
};

struct record_edit {
    enum edit_kind kind;
    uint64_t family_id;
    struct slice row;
    struct slice qualifier;
    struct version version; /* A floor uses only its timestamp. */
};

/* Encodes an edit, and returns its end. `before` is the record's previous edit, or NULL for the first. */
uint8_t *record_put_edit(uint8_t *to, int64_t time, const struct record_edit *edit,
                         const struct record_edit *before);

/* Reads the next edit into `edit`, which must hold the previous edit or be zeroed. Returns false if the input
 * is malformed. */
MUST_CHECK bool record_read_edit(struct reader *in, int64_t time, struct record_edit *edit);
