/* Reads one segment of the log. wal.h describes the format. */
#pragma once

#include "engine/lsm/disk/disk.h"
#include "engine/lsm/types/coding.h"

#define SEGMENT_MAGIC "cellfs:l"
#define SEGMENT_VERSION 1
#define SEGMENT_WATERMARK_AT 16
#define SEGMENT_HEADER_BYTES 24
#define RECORD_HEADER_BYTES 8

struct segment_reader {
    struct reader in;
    uint64_t next_sequence;
    uint64_t synced; /* The last synced record according to the watermark, or 0 if there is none. */
    bool has_sound_header;
};

/* Returns the watermark's eight bytes as one number, so that they can be stored atomically. */
uint64_t segment_watermark(uint64_t first_sequence, uint64_t synced);

/* Fails only for an unknown format version. Records have their own checksums, so a damaged header does not
 * hide them. */
MUST_CHECK int segment_reader_init(struct segment_reader *reader, const struct disk *disk,
                                   uint64_t first_sequence, struct slice content, struct error *err);

/* Reads the next record. Returns false, without moving, if what follows is not an intact record. */
MUST_CHECK bool segment_read_record(struct segment_reader *reader, struct slice *payload);
