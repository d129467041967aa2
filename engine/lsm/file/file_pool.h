/* Reading a store file's bytes. Only so many files are open at once, however many there are. */
#pragma once

#include "engine/lsm/disk/disk.h"
#include "engine/lsm/file/block_index.h"
#include "engine/lsm/file/bloom.h"

/* What all the store files of a directory share. */
struct file_pool {
    /* The pool borrows these three from its owner. */
    struct disk *disk;
    struct epoch *epoch;
    _Atomic uint64_t *next_id;

    struct cache cache;
    struct bloom_shapes shapes;
    _Atomic uint64_t bytes_written;

    size_t opened_limit;
    pthread_mutex_t lock; /* guards the two below, and each file's descriptor */
    struct file *opened;  /* least recently used first */
    size_t opened_count;
};

/* What is known of a file without reading it. The manifest keeps it. */
struct file_meta {
    uint64_t number;
    uint64_t size;
    uint64_t digest; /* XXH3 of all before the trailer */
    enum bloom_kind bloom;
    /* Added to every timestamp and expiry in it. An import is written from 0, and learns its time at the
     * commit. */
    int64_t shift;
    int64_t newest; /* its highest timestamp; this and `mean_expiry` include the shift */
    uint64_t versions;
    uint64_t markers; /* floors and husks */
    uint64_t tombstones;
    uint64_t expiring;          /* versions with a TTL of their own */
    uint64_t versions_with_ttl; /* versions that either kind of TTL will end, at `mean_expiry` on average */
    int64_t mean_expiry;
    int64_t written_at;
    uint64_t longest_value;
    uint64_t rows;
    uint64_t row_floors;
};

struct file {
    struct file_pool *pool;
    struct file_meta meta;
    _Atomic(struct index *) root;
    char cache_line_padding[64]; /* keeps what is written below off the cache lines that every reader needs */

    atomic_uint references;
    /* How much of it the manifest's runs cover. At 0, the last reference deletes it. Commits write it. */
    _Atomic uint64_t live_bytes;
    _Atomic int64_t retry_after; /* a compaction of it failed, and is not tried again unasked before then */

    struct descriptor descriptor;
    atomic_uint readers; /* raised under the pool's lock */
    struct file *prev, *next;
};

/* Bytes of a file that were read early, in the hope that the next frames are wanted. Zero is a valid start.
 */
struct readahead {
    struct buffer bytes;
    uint64_t offset;
    unsigned reads;
};

/* Sets up a zeroed pool, except for its cache. */
MUST_CHECK int file_pool_init(struct file_pool *pool, struct disk *disk, struct epoch *epoch,
                              _Atomic uint64_t *next_id, struct error *err);

/* With one reference; NULL without memory. It is not opened until it is read. */
struct file *file_new(struct file_pool *pool, const struct file_meta *meta);
void file_ref(struct file *file);
void file_unref(struct file *file);

/* Describes a fault in the file at `offset`: `rc` is -EBADMSG or -ENOMEM. */
int file_fault(const struct file *file, int rc, uint64_t offset, struct error *err);

MUST_CHECK int file_read(struct file *file, uint64_t offset, void *to, size_t len, struct error *err);

/* Returns the bytes from within `ahead`, which reads more each time that it has to read. They last until the
 * next use of it. */
MUST_CHECK int file_read_ahead(struct file *file, struct readahead *ahead, uint64_t offset, size_t len,
                               struct slice *bytes, struct error *err);
