/* The calls that report a store's status. The rules at the top of store.h apply to them too. */
#pragma once

#include <sys/statvfs.h>

#include "engine/base/arena.h"
#include "engine/base/buffer.h"
#include "engine/base/call.h"

struct store;

struct metric {
    /* A metric's name is in snake_case. It ends in its unit, or in _total if the value only grows. */
    const char *name;
    const char *help;
    double value;
};

/* Describes a flush, compaction or other background task that is running. */
struct task_info {
    const char *kind;
    const char *table;
    int64_t started_at;
};

struct server_info {
    const char *name;
    uint64_t regions;
    bool live;
};

struct store_status {
    const char *address;
    const char *id; /* Identifies the data directory or cluster. */
    const char *version;
    const char *failure; /* Says why the store no longer takes writes, or is NULL. */
    struct metric *metrics;
    size_t metric_count;
    struct task_info *tasks;
    size_t task_count;
    struct server_info *servers;
    size_t server_count;
};

MUST_CHECK int store_status(struct store *store, struct arena *arena, struct store_status *out,
                            struct call *call);

/* Appends to `name` the user name with which the store connects to a cluster. A data directory appends
 * nothing. Returns 1 if Kerberos has authenticated that user, and otherwise 0. */
MUST_CHECK int store_user(struct store *store, struct buffer *name, struct call *call);

/* Reports the size and free space of the disk that holds the store. */
MUST_CHECK int store_space(struct store *store, struct statvfs *out, struct call *call);
