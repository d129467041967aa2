/* A function that can fail returns 0 (or a count) on success, and otherwise a negative errno, having
 * described the failure in the caller's `struct error`. These codes have one meaning throughout:
 *
 *   EBADMSG    stored or received bytes are damaged     ECANCELED  a mutation's condition did not hold
 *   EBUSY      something is in the way (see the reason) EINTR      the call was cancelled
 *   EFBIG      input is past a stated limit             EAGAIN     the call would wait, and was told not to
 *   ENOTSUP    this store cannot do it
 */
#pragma once

#include <errno.h>
#include <stdbool.h>

#include "engine/base/compiler.h"

/* A reason distinguishes failures that share an errno. The comment beside each reason gives its errno. */
enum reason {
    REASON_NONE,
    REASON_NO_NAMESPACE,      /* ENOENT */
    REASON_NO_TABLE,          /* ENOENT */
    REASON_NO_SNAPSHOT,       /* ENOENT */
    REASON_NO_REGION,         /* ENOENT */
    REASON_REPEATED_KEY,      /* EEXIST: two lines of a load give one cell different values */
    REASON_NOT_A_COUNTER,     /* EINVAL: a cluster was asked to increment a value that is not 8 bytes long */
    REASON_NO_FAMILY,         /* EINVAL */
    REASON_DISABLED,          /* EBUSY: the table is disabled */
    REASON_NOT_DISABLED,      /* EBUSY: the table has to be disabled first */
    REASON_HIDDEN_BY_HISTORY, /* EBUSY: on a cluster, an earlier delete or version would hide the write */
    REASON_REGION_BUSY,       /* EBUSY: a cluster cannot split, merge, move or compact a region just now */
    REASON_IN_USE,            /* EBUSY: another process has the data directory */
    REASON_TOO_MUCH_WORK,     /* EAGAIN: the call would not wait for anything, but would take long */
    REASON_OUTCOME_UNKNOWN,   /* EIO: the change may have been applied; after any other error it was not */
};

struct error {
    int code;
    enum reason reason;
    /* The message is one line without a final period. It names the object, the place and the cause. */
    char message[512];
};

void error_describe(struct error *err, int code, enum reason reason, const char *format, ...) PRINTF_LIKE(4);

/* These set the error and return `code`. They are macros so that static analysis can see the return value. */
#define error_because(err, code, reason, ...) (error_describe(err, code, reason, __VA_ARGS__), (code))
#define error_set(err, code, ...) error_because(err, code, REASON_NONE, __VA_ARGS__)
#define error_no_memory(err) error_set(err, -ENOMEM, "out of memory")

/* Describes a failed system call as "TEXT: strerror", and returns `code`, which is a negative errno. */
int error_system(struct error *err, int code, const char *format, ...) PRINTF_LIKE(3);

/* Turns the error into EIO with REASON_OUTCOME_UNKNOWN, and keeps its message. */
static inline int error_outcome_unknown(struct error *err)
{
    err->reason = REASON_OUTCOME_UNKNOWN;
    return err->code = -EIO;
}

/* Adds to the end of the message, and returns the error's code. */
int error_append(struct error *err, const char *format, ...) PRINTF_LIKE(2);

/* Puts "TEXT: " before the message, and returns the error's code. */
int error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2);

/* Returns true if a call has failed with `rc` because a table or its namespace does not exist. */
static inline bool error_is_missing_table(int rc, const struct error *err)
{
    return rc == -ENOENT && (err->reason == REASON_NO_TABLE || err->reason == REASON_NO_NAMESPACE);
}
