/* An open cell, or an open version of one. It holds one whole version, which only a lock or an append moves
 * on. If it is open for writing it also has a draft (draft.h).
 *
 * Only a request that has claimed the cell's node may use it, except where a field says otherwise. */
#pragma once

#include "fs/request/open.h"

struct open_cell {
    struct handle handle;

    bool loaded;          /* `content` has its bytes. An appender that does not read needs only their size. */
    uint64_t stored_size; /* The size of the cell, as last seen in the store. */
    int64_t timestamp;
    /* Reads for the page cache come without a claim. They take this mutex, as does a change of `content`. */
    pthread_mutex_t mutex;
    struct content content;

    /* The filesystem's mutex guards the fields below. */
    struct draft *draft;
    uint64_t size;       /* The size that `fstat` shows, with unpublished bytes. */
    bool has_writes;     /* The draft has unpublished writes. */
    bool is_emptied;     /* The draft is a truncation, with nothing written. */
    int64_t fresh_until; /* By steady_ms. Until then the store has no newer version. */
    int64_t checked_at;  /* By steady_ms, when the store was last asked. 0 after a known change. */
    bool replaced;       /* The cell's newest version does not continue this one. */
    bool uncacheable;    /* The page cache could not show it truly, so only `read` gives its bytes. */
};

static inline struct open_cell *open_cell_of(struct handle *handle)
{
    return (struct open_cell *)handle;
}

/* Makes the open cell show the cell's newest version, under its own unpublished writes. If there is no
 * version the result is ENOENT, and an open cell without such writes becomes empty. Without `with_bytes` only
 * the size is read. */
MUST_CHECK int open_cell_load(struct request *request, struct open_cell *cell, bool with_bytes);

/* What a read of the store has found. */
struct newest {
    struct cell cell;
    struct attributes attributes;
    uint32_t changes; /* The node's count of changes before the read. */
};

/* Does the same as open_cell_load, also for a cell that is being opened, and tells what it has read. */
MUST_CHECK int open_cell_load_newest(struct request *request, struct open_cell *cell, struct node *node,
                                     bool with_bytes, struct newest *newest);

/* Makes `value` the open cell's bytes. It has the first `kept` of them already. */
MUST_CHECK int open_cell_take_value(struct request *request, struct open_cell *cell, struct slice value,
                                    size_t kept);

/* Brings the open cell as far up to date as it may come without a lock. */
MUST_CHECK int open_cell_follow(struct request *request, struct open_cell *cell, struct node *node);

/* If the cell may have changed, lays the open cell's unpublished writes over its newest version. */
MUST_CHECK int open_cell_merge(struct request *request, struct open_cell *cell);

/* Works out `size`, `has_writes` and `is_emptied` again, after the content or the draft has changed. */
void open_cell_update_size(struct fs *fs, struct open_cell *cell);

/* The cell is about to be replaced or removed, so its readers fetch the appends that they have not seen. */
MUST_CHECK int open_cells_catch_up(struct request *request, struct node *node);

/* An append that has just been published. */
struct append {
    struct slice bytes;
    uint64_t size_before;
    int64_t timestamp_before;
    int64_t timestamp;
};

/* Returns whether a file other than `except` has the cell open and would follow an append. */
bool open_cells_follow(struct fs *fs, const struct node *node, const struct open_cell *except);

/* Gives an append to those files at once, since splice never asks whether a file has grown. Only a worker may
 * call it. */
void open_cells_pass_on(struct request *request, struct node *node, const struct open_cell *except,
                        const struct append *append);

/* Tells the node's open cells, other than `except`, that the cell has changed. */
void open_cells_note_change_locked(struct node *node, const struct open_cell *except, bool replaced);
