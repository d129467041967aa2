/* The files and directories that the kernel knows, as a tree. A node stands for a name; whether anything has
 * that name is asked of the store. The kernel refers to it through inodes (inode.h). */
#pragma once

#define HASH_NONFATAL_OOM 1
#include <uthash.h>
#include <utlist.h>

#include "fs/tree/state.h"

#define NO_VERSION (-1)

struct request;

/* What `stat` shows. */
struct facts {
    uint64_t size;
    int64_t modified_at;
    int64_t valid_ms; /* as in struct rows */
    bool measured;    /* The kind's `measure` has nothing to add. */
};

/* A rename gives a node another label. */
struct label {
    uint32_t name_len;
    uint32_t key_len;
    uint64_t salt; /* Changes the inode number. It is 0 unless the name was vacated (node_vacate_locked). */
    /* The parent and the name lie side by side, as the key of the hash table. */
    struct node *parent;
    char text[]; /* the name, then the key; a NUL follows each */
};

/* All but `kind` is guarded by the filesystem's mutex. */
struct node {
    const struct node_kind *kind;
    struct label *label;
    struct node *children; /* attached or not */
    struct node *prev, *next;
    struct inode *inodes;
    struct handle *handles;
    UT_hash_handle hh;

    uint32_t refs;
    uint32_t held_children;
    uint64_t hold_number; /* the filesystem's count of holds when it last became held */
    bool attached;        /* its name leads to it; false once it is removed, and for a private node */
    bool held;            /* an empty row: it exists though the store has nothing of it */

    /* These three are the facts as they were last read. */
    bool measured;
    uint64_t size;
    int64_t modified_at;
    int64_t fresh_until; /* by steady_ms */
    pid_t just_seen_by;  /* this thread's next look may reuse them, even if they are not fresh */

    uint32_t changes;      /* Counts the events that may have changed a cell. */
    uint32_t publications; /* Counts the drafts that were published to a cell. */

    /* An empty row shows this time. So does a wide row for a while, since its own is costly to find. */
    int64_t shown_time;
    int64_t shown_time_until; /* by steady_ms */
};

/* Where a node lies in the store. */
struct location {
    struct place place; /* its table is NULL above a table */
    int64_t version;    /* or NO_VERSION */
    const char *name;   /* these two are the node's own */
    const char *key;
};

MUST_CHECK int nodes_init(struct fs *fs, struct error *err);
void nodes_free(struct fs *fs);

static inline struct node *node_parent_locked(const struct node *node)
{
    return node->label->parent;
}

static inline struct slice node_name_locked(const struct node *node)
{
    return slice_at(node->label->text, node->label->name_len);
}

static inline struct slice node_key_locked(const struct node *node)
{
    return slice_at(node->label->text + node->label->name_len + 1, node->label->key_len);
}

static inline size_t node_bytes_locked(const struct node *node)
{
    return sizeof(*node) + sizeof(struct label) + node->label->name_len + node->label->key_len;
}

struct node *node_find_locked(struct fs *fs, struct node *parent, struct slice name);

/* Finds or makes the node for a name in `parent`, whether or not anything has that name, and gives the caller
 * a reference. ENOENT, with the cause, if nothing can have it. */
MUST_CHECK int node_child(struct request *request, struct node *parent, struct slice name, struct node **out);

void node_unref_locked(struct fs *fs, struct node *node);

/* Parts the node, and all below it, from their names. They last while they are referred to. */
void node_detach_locked(struct fs *fs, struct node *node);

/* The node is about to lose its name. For as long as it is open, a new file of that name gets another inode
 * number. That is how `tail -F` and the users of lock files tell the two apart. */
void node_vacate_locked(struct fs *fs, const struct node *node);

/* The node's last open file was closed. */
void node_closed_locked(struct fs *fs, const struct node *node);

/* A rename in two steps, so that nothing can fail after the store has done its part. The label is a copy of
 * the target's; node_move takes it over, detaches the target, and inherits its open files. */
struct label *node_copy_label(struct fs *fs, const struct node *target);
void node_move(struct fs *fs, struct node *node, struct node *target, struct label *label);

bool node_is_attached(struct fs *fs, const struct node *node);

/* Returns whether it was held before. */
bool node_set_held_locked(struct fs *fs, struct node *node, bool held);
bool node_set_held(struct fs *fs, struct node *node, bool held);
bool node_is_held(struct fs *fs, const struct node *node);

/* Whether `node` is `ancestor` or lies below it. */
bool node_is_within_locked(const struct node *node, const struct node *ancestor);

/* The node that follows `node` in a walk over `top` and all below it, parents first; or NULL. */
struct node *node_walk_locked(const struct node *top, struct node *node);

/* The table in which it lies, or NULL. */
struct node *node_table_locked(struct node *node);

/* An inode number follows from the path, so it outlasts the node and the mount. */
uint64_t inode_of_child(uint64_t parent_inode, struct slice name);
uint64_t node_inode_locked(const struct node *node);
uint64_t node_inode(struct fs *fs, const struct node *node);

/* Adds its path from the root of the mount. */
void node_path(struct fs *fs, const struct node *node, struct buffer *out);

/* The result lies in the request's arena. */
MUST_CHECK int node_locate(struct request *request, const struct node *node, struct location *out);
