/* Reads a segment of the log, and finds the next record after damage. */
#pragma once

#include "engine/lsm/log/record.h"
#include "engine/lsm/log/wal_segment.h"

struct log_record {
    uint64_t sequence;
    int64_t time;
    struct slice payload;
    struct slice edits;       /* Points into the payload. All edits are well-formed. */
    bool follows_stray_bytes; /* Garbage precedes it. No record is lost, but a mount would stop there. */
};

struct log_walk {
    struct buffer content;
    struct segment_reader reader;
    /* The last record that was skipped as malformed although its checksum holds, or 0. */
    uint64_t last_malformed;
};

/* Fails if the segment has a newer format. The caller must close the walk even after a failure. */
MUST_CHECK int log_walk_open(struct log_walk *walk, struct disk *disk, uint64_t first_sequence,
                             struct error *err);
void log_walk_close(struct log_walk *walk);

/* Gives the next sound record before `stop`, or returns false. It searches past unreadable records only if
 * they were known to be synced: what lies beyond a torn tail has never been part of the store. */
MUST_CHECK bool log_walk_next(struct log_walk *walk, uint64_t stop, uint64_t synced,
                              struct log_record *record);
