/* The write-ahead log: one series of numbered records for all tables, in segments named by their first
 * number.
 *
 *   segment: "cellfs:l" | u32 format version | u32 its complement | watermark | records | zeros
 *   watermark: u32 count of synced records | u32 checksum
 *   record: u32 checksum of the rest, with its number | u32 length | payload
 *
 * A segment is preallocated and mapped, so a record is in the kernel's hands, and safe from a crash of the
 * process, without a system call. Where a mapping is not safe, each record is written instead. The log ends
 * at the first record that fails its checksum. If a watermark or the manifest says that this record had been
 * synced, that is damage; otherwise it is a torn tail. */
#pragma once

#include "engine/lsm/disk/disk.h"

#define WAL_RECORD_MAX GIB

struct wal;

struct wal_replay {
    uint64_t first_needed; /* Replay starts at this record. */
    uint64_t synced;       /* A log that ends before this record is damaged. */
    int (*apply)(void *context, uint64_t sequence, struct slice payload, struct error *err);
    void *context;
};

/* Replays the log. Unless the disk is read-only, it then syncs the replayed records and prepares to
 * append. */
MUST_CHECK int wal_open(struct disk *disk, const struct wal_replay *replay, struct wal **out,
                        struct error *err);

/* Closes the log without syncing it. */
void wal_close(struct wal *wal);

/* ---- Appending, by one thread at a time ---- */

/* Reserves space for the next record's payload. The record is not part of the log until it is committed. */
MUST_CHECK int wal_reserve(struct wal *wal, size_t len, uint8_t **payload, struct error *err);

/* Appends the first `len` bytes of the reserved space as a record. wal_last then returns its number. */
MUST_CHECK int wal_commit(struct wal *wal, size_t len, struct error *err);

/* Ends the current segment, so that wal_trim can delete it. */
void wal_seal(struct wal *wal);

/* ---- Any thread ---- */

uint64_t wal_last(const struct wal *wal);
uint64_t wal_synced(const struct wal *wal);
uint64_t wal_bytes(const struct wal *wal);
uint64_t wal_sync_count(const struct wal *wal);

/* Returns once all records up to `sequence` are durable. Threads that wait at the same time share a sync. */
MUST_CHECK int wal_sync(struct wal *wal, uint64_t sequence, struct error *err);

/* Deletes the ended segments whose records are all synced and before `first_needed`. */
void wal_trim(struct wal *wal, uint64_t first_needed);
