/* Tells listeners of the changes that are made through a store. They do not hear of expiry, nor of changes by
 * other machines. The `valid_ms` of a read covers those. */
#pragma once

#include <pthread.h>

#include "engine/base/call.h"
#include "engine/model/mutation.h"

enum change_kind {
    CHANGE_ROW,       /* Cells of one row have changed. */
    CHANGE_TABLE,     /* A table was created or dropped, or its rows, schema or state changed. */
    CHANGE_NAMESPACE, /* A namespace was created or dropped, or its settings changed. */
};

struct change {
    enum change_kind kind;
    const char *name; /* The table or the namespace. */
    struct slice row;
    /* The sequence number grows with each commit while the store is open. The parts of one atomic change
     * share it. */
    uint64_t sequence;
    void *origin;   /* The origin of the call that made the change. */
    bool dropped;   /* The table is gone. */
    bool uncertain; /* The call has failed, but the change may have been made all the same. */

    /* The number of results that change_result gives. It is 0 if any cell of the row may have changed. */
    size_t result_count;
    const struct operation *operations; /* Only change_result reads these. */
};

enum result_kind {
    RESULT_PUT,    /* The column has a version with this value. An increment or an add gives this too. */
    RESULT_APPEND, /* The column's newest value is the one before, followed by this value. */
    RESULT_DELETE, /* All versions up to the timestamp are gone. */
    RESULT_DELETE_VERSION, /* The version at the timestamp is gone, or with NEVER the newest one. */
    RESULT_SET_TTL,
};

/* What a change has done to a column, a family or a row. */
struct change_result {
    enum result_kind kind;
    struct column column;
    struct slice value;
    int64_t timestamp;
    bool backdated;  /* The caller chose the timestamp, so the newest version may be as it was. */
    int64_t expires; /* The expiry that the change has given, or NEVER. */
};

/* Returns what the operation with this index has done. `now` is the store's time. */
struct change_result change_result(const struct change *change, size_t index, int64_t now);

/* Either function may be NULL. Both run on the changing thread, and borrow the change only while they run. */
struct listener {
    /* Gets every change in the order of the commits, if the store's `orders_changes` is set. All writers wait
     * for it, so it must be quick, and must not call the store. */
    void (*committed)(struct listener *listener, const struct change *change);
    /* Gets every change again, just before the call that made it returns. It may wait, and may call the
     * store. Changes of different calls come in any order. */
    void (*returning)(struct listener *listener, const struct change *change);

    struct listener *next_committed, *next_returning; /* Only the store uses these links. */
};

/* ---- The rest is for store.c and for the kinds of store ---- */

struct listeners {
    atomic_size_t count;
    struct listener *returning; /* This list changes only while no call is running. */

    pthread_mutex_t mutex; /* Guards the fields below, and is held while a `committed` runs. */
    struct listener *committed;
    uint64_t sequence;
};

/* The changes that a call is about to make, in order. */
struct announcement {
    struct listeners *listeners;
    struct change *changes;
    size_t count;
    size_t committed; /* The listeners have been told of this many. */
};

void listeners_add(struct listeners *listeners, struct listener *listener);
void listeners_remove(struct listeners *listeners, struct listener *listener);

/* Attaches the announcement to the call, unless nobody is listening. */
void announcement_begin(struct announcement *announcement, struct call *call);

/* Tells the listeners that the call's next `count` changes, or all that are left, have been committed as one.
 * A store that orders its changes calls this while it holds the lock that orders them. */
void announce_commit(struct call *call, size_t count);

/* Ends the announcement, of which the first `made` changes were made, and the next `uncertain` ones may have
 * been. The listeners are told of those that the store has not announced itself. */
void announcement_end(struct call *call, size_t made, size_t uncertain);
