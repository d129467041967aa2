/* The files and directories that the kernel knows, as a tree. A node stands for a name; whether anything has
 * that name is asked of the store. Its address is its FUSE node id. */
#pragma once

#define HASH_NONFATAL_OOM 1
#include <uthash.h>
#include <utlist.h>

#include "fs/state.h"

#define NO_VERSION (-1)

struct request;

/* What `stat` shows. */
struct facts {
    uint64_t size;
    int64_t modified_at;
    int64_t valid_ms; /* as in struct rows */
};

/* A rename gives a node another label. */
struct label {
    uint32_t name_len;
    uint32_t key_len;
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
    struct handle *handles;
    UT_hash_handle hh;

    uint64_t lookups; /* the kernel's references */
    uint32_t refs;    /* ours */
    uint32_t held_children;
    uint64_t hold_number; /* the filesystem's count of holds when it last became held */
    bool attached;        /* its name leads to it; false once it is removed, and for a private node */
    bool held;            /* an empty row: it exists though the store has nothing of it */

    uint64_t size; /* these two as last seen */
    int64_t modified_at;
    int64_t fresh_until; /* by steady_ms */
    pid_t just_seen_by;  /* this thread's next look may reuse them, even if they are not fresh */
    pid_t retried_by;    /* this thread was told that its name for the node is stale */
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

static inline struct node *node_of_id(struct fs *fs, fuse_ino_t id)
{
    return id == FUSE_ROOT_ID ? fs->root : (struct node *)id; // NOLINT(performance-no-int-to-ptr)
}

static inline fuse_ino_t node_id(const struct fs *fs, const struct node *node)
{
    return node == fs->root ? FUSE_ROOT_ID : (uintptr_t)node;
}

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
void node_forget(struct fs *fs, struct node *node, uint64_t lookups);

/* Parts the node, and all below it, from their names. They last while they are referred to. */
void node_detach_locked(struct fs *fs, struct node *node);

/* A rename in two steps, so that nothing can fail after the store has done its part. The label is a copy of
 * the target's; node_move takes it over, and detaches the target. */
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
