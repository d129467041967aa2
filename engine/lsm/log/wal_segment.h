/* Reading one segment of the log. wal.h has the format. */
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
    uint64_t synced; /* by its watermark; 0 if it has none */
    bool has_sound_header;
};

/* The eight bytes to store, as one number so that they are stored at once. */
uint64_t segment_watermark(uint64_t first_sequence, uint64_t synced);

/* Fails only for a newer format. Records prove themselves, so a lost header does not hide them. */
MUST_CHECK int segment_reader_init(struct segment_reader *reader, const struct disk *disk,
                                   uint64_t first_sequence, struct slice content, struct error *err);

/* Returns false, and stays where it is, if what follows is no sound record. */
MUST_CHECK bool segment_read_record(struct segment_reader *reader, struct slice *payload);
