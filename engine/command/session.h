/* The commands of HBase's shell, run on a store; and the texts that describe a store.
 *
 * A session is fed bytes cut anywhere, and runs each command when its line ends. It takes one thread at a
 * time. Every call that takes a `struct call` may block for long and can be cancelled; `no_wait` must be off.
 *
 * Replies take bounded memory. What outgrows it lies in a nameless file in $TMPDIR or /var/tmp, except that a
 * long scan at the end of the input is produced only as it is read. */
#pragma once

#include "engine/command/call/reply.h"
#include "engine/command/call/sender.h"
#include "engine/store/store.h"

struct session;

struct session_options {
    const char *table; /* a full name, which commands then leave out; or NULL. It is copied. */
    /* Someone will take the replies with session_read. Otherwise only the last is kept, and after a failure
     * the session runs nothing more: each later feed fails alike. */
    bool replies_read;
};

/* NULL if memory ran out. */
struct session *session_new(struct store *store, const struct session_options *options);

/* Input that has not run is dropped. */
void session_free(struct session *session);

/* Runs the commands that these bytes complete. At the first that fails it returns that errno, replies
 * "ERROR: cause", and drops the rest of the bytes. The rest of a line that they leave unended fails likewise.
 */
MUST_CHECK int session_feed(struct session *session, struct slice bytes, const struct sender *sender,
                            struct call *call);

/* Its table, or with NULL none, goes by this name now. */
void session_follow_table(struct session *session, const char *table);

/* Whether input waits for its line or its brackets to end. It never blocks. */
bool session_has_input(const struct session *session);

/* The input has ended: runs an unended last line, and refuses a command that is left open. The session may be
 * fed again. */
MUST_CHECK int session_finish(struct session *session, const struct sender *sender, struct call *call);

/* The replies so far are one text. Adds up to `size` bytes of it, from `offset` on, to `out`; none at its
 * end. What lies before `offset` is let go, and asking for it later is ESPIPE. A scan that fails on the way
 * fails the read once, and its "ERROR:" line follows; one that is cancelled goes on at the next read. */
MUST_CHECK int session_read(struct session *session, uint64_t offset, size_t size, struct buffer *out,
                            struct call *call);

/* The reply to the last command, for the caller to unref; NULL if none has run since this was last asked, or
 * memory ran out. With `replies_read`, a long one is cut short and says so. */
struct command_reply *session_take_last_reply(struct session *session);
