/* A change to one row: operations that apply in order and atomically, under at most one condition. */
#pragma once

#include "engine/model/row.h"

enum operation_kind {
    /* These write one version of one column. Without a timestamp it becomes the newest: it is stamped with
     * the clock, or one above the newest version if that is later. A TTL that is given always applies.
     * Without one, a put has no TTL of its own, and the other three keep the newest version's: they expire at
     * the same moment, also with `amend`. A put whose TTL has already ended only removes the version at its
     * timestamp. */
    OPERATION_PUT,
    OPERATION_APPEND,    /* the newest value, then `value` */
    OPERATION_INCREMENT, /* the newest value plus `amount`, as 8 bytes that wrap; other widths are EINVAL */
    OPERATION_ADD,       /* the same in decimal text, keeping a final newline; overflow is ERANGE */

    /* These take any scope, and succeed also when there is nothing to change. */
    OPERATION_DELETE,         /* every version, or with a timestamp those up to and including it */
    OPERATION_DELETE_VERSION, /* the version at the timestamp, or without one each column's newest */
    OPERATION_SET_TTL,        /* the present versions expire `ttl_ms` from now, or with 0 never */
};

#define COUNTER_BYTES_MAX 24

/* The sum after an increment or an add, and the value that holds it. */
struct counter {
    int64_t number;
    size_t len;
    uint8_t bytes[COUNTER_BYTES_MAX];
};

/* What an operation that writes a version reports. */
struct outcome {
    int64_t timestamp;
    struct counter counter;
    struct buffer *value; /* if the caller sets it, it receives the whole value after an append */
};

struct operation {
    enum operation_kind kind;
    struct column column;
    struct slice value;
    int64_t amount;
    bool has_timestamp;
    /* For a put or append with a timestamp: the new version is stamped, and its TTL counts, as if no
     * timestamp were given. If the version at that timestamp is still the newest, the new one replaces it,
     * and pushes no older one out. It lets one open file stay one version. */
    bool amend;
    int64_t timestamp;
    int64_t ttl_ms;          /* 0 is none; counts from a timestamp that was given, and otherwise from now */
    struct outcome *outcome; /* may be NULL */
};

/* A test of a column's newest version. */
enum condition_kind {
    CONDITION_NONE,
    CONDITION_ABSENT,
    CONDITION_PRESENT,
    CONDITION_EQUAL,      /* as in HBase, an empty `value` also matches an absent column */
    CONDITION_EQUAL_TEXT, /* present, and equal but for a final newline on either side */
};

struct condition {
    enum condition_kind kind;
    struct column column;
    struct slice value;
};

struct mutation {
    struct slice row;
    const struct operation *operations;
    size_t count;
    struct condition condition;
    bool admitted; /* store_admit has set room aside for it */
};

/* The rest is for stores, so that each rule stands once. `newest` is NULL for an absent column. */

/* Describes the refusal of a move into a family that would drop versions: EINVAL. */
int move_refuse_loss(struct slice family, struct error *err);

/* Describes the refusal of a load with more versions of the cell's column than its family keeps: EINVAL. */
int load_refuse_versions(struct slice row, const struct cell *cell, uint32_t kept, struct error *err);

MUST_CHECK int row_key_check(struct slice key, struct error *err);
MUST_CHECK int cell_size_check(struct slice qualifier, size_t value_len, struct error *err);
MUST_CHECK int timestamp_check(int64_t timestamp, struct error *err);

/* Checks all that needs no schema. */
MUST_CHECK int mutation_check(const struct mutation *mutation, struct error *err);

/* ECANCELED unless the condition holds. */
MUST_CHECK int condition_check(const struct condition *condition, const struct cell *newest,
                               struct error *err);

/* The times of the version that an operation writes. */
struct stamp {
    int64_t timestamp; /* This is NEVER if no timestamp is left above the newest version. */
    int64_t expires;
    bool given;  /* The caller chose the timestamp, so a store must not raise it. */
    bool amends; /* The new version replaces the newest one. */
};

/* Applies the rules for timestamps, amending and TTLs that enum operation_kind and struct operation state. */
struct stamp operation_stamp(const struct operation *operation, const struct cell *newest, int64_t now);

/* Returns when the operation's TTL ends if it counts from `start`, or NEVER if the operation has no TTL. */
int64_t operation_expiry(const struct operation *operation, int64_t start);

/* The value that an increment or add writes. */
MUST_CHECK int counter_advance(const struct operation *operation, const struct cell *newest,
                               struct counter *out, struct error *err);

/* Reads the 8 bytes that an increment keeps. */
MUST_CHECK int counter_decode(struct slice value, int64_t *number, struct error *err);

static inline bool operation_writes(const struct operation *operation)
{
    return operation->kind <= OPERATION_ADD;
}
