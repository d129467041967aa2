/* TSV: a record is a line, nothing is quoted, and \xHH stands for a byte that a field cannot hold. */
#pragma once

#include "engine/base/escape.h"
#include "engine/query/record.h"

/* A reader, as in record.h. */
MUST_CHECK int tsv_read(uint8_t separator, struct record *record, struct slice *input, struct error *err);

/* Adds one field. */
static inline void tsv_write(struct buffer *out, struct slice bytes)
{
    escape(out, bytes, ESCAPE_FIELD);
}
