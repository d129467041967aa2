/* A mutation changes one row. Its operations apply in order and atomically, under at most one condition. */
#pragma once

#include "engine/model/row.h"

enum operation_kind {
    /* The first four kinds write one version of one column. Without a timestamp, the version becomes the
     * newest: it gets the current time, or one above the newest version's timestamp if that is later.
     *
     * A TTL that is given always applies. Without one, a put has no TTL of its own, and the other three kinds
     * expire when the newest version would have, even with `amend`. A put whose TTL has already ended only
     * removes the version at its timestamp. */
    OPERATION_PUT,
    OPERATION_APPEND, /* Writes the newest value followed by `value`. */
    /* Adds `amount` to an 8-byte number, which may wrap. A value of another length is EINVAL. */
    OPERATION_INCREMENT,
    OPERATION_ADD, /* Adds `amount` to decimal text, and keeps a final newline. An overflow is ERANGE. */

    /* The other kinds take a column, a family or a row. They succeed even if there is nothing to change. */
    OPERATION_DELETE,         /* Deletes every version, or with a timestamp those up to and including it. */
    OPERATION_DELETE_VERSION, /* Deletes the version at the timestamp, or without one each column's newest. */
    OPERATION_SET_TTL, /* Makes the existing versions expire `ttl_ms` from now, or never if that is 0. */
};

#define COUNTER_BYTES_MAX 24

/* The sum after an increment or an add, and the value that holds it. */
struct counter {
    int64_t number;
    size_t len;
    uint8_t bytes[COUNTER_BYTES_MAX];
};

/* The result of an operation that writes a version. */
struct outcome {
    int64_t timestamp;
    struct counter counter;
    struct buffer *value; /* If the caller sets this buffer, it gets the whole value after an append. */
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
    /* 0 means no TTL. A TTL counts from the timestamp if one is given, and otherwise from now. */
    int64_t ttl_ms;
    struct outcome *outcome; /* May be NULL. */
};

/* A condition tests the newest version of a column. */
enum condition_kind {
    CONDITION_NONE,
    CONDITION_ABSENT,
    CONDITION_PRESENT,
    CONDITION_EQUAL,      /* As in HBase, an empty `value` also matches an absent column. */
    CONDITION_EQUAL_TEXT, /* The column exists and equals `value`, ignoring a final newline on either. */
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
    bool admitted; /* Says that store_admit has reserved memory and disk space for it. */
};

/* ---- Rules that all stores share. `newest` is NULL for an absent column. ---- */

/* Refuses, with EINVAL, a move into a family that would drop versions. */
int move_refuse_loss(struct slice family, struct error *err);

/* Refuses, with EINVAL, a load that has more versions of the cell's column than its family keeps. */
int load_refuse_versions(struct slice row, const struct cell *cell, uint32_t kept, struct error *err);

MUST_CHECK int row_key_check(struct slice key, struct error *err);
MUST_CHECK int cell_size_check(struct slice qualifier, size_t value_len, struct error *err);
MUST_CHECK int timestamp_check(int64_t timestamp, struct error *err);

/* Checks everything about a mutation that does not depend on the table's schema. */
MUST_CHECK int mutation_check(const struct mutation *mutation, struct error *err);

/* Fails with ECANCELED unless the condition holds. */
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

/* Computes the value that an increment or add writes. */
MUST_CHECK int counter_advance(const struct operation *operation, const struct cell *newest,
                               struct counter *out, struct error *err);

/* Decodes the 8-byte value of a counter. */
MUST_CHECK int counter_decode(struct slice value, int64_t *number, struct error *err);

static inline bool operation_writes(const struct operation *operation)
{
    return operation->kind <= OPERATION_ADD;
}
