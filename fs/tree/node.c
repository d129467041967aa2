#include <assert.h>
#include <xxhash.h>

#define HASH_FUNCTION(key, len, hash) ((hash) = (unsigned)XXH3_64bits(key, len))

#include "fs/tree/node.h"

#include "engine/base/spelling.h"
#include "fs/tree/inode.h"
#include "fs/tree/invalidate.h"
#include "fs/tree/kind.h"

#define DEPTH_MAX 256 /* only the terms of a scan or import go deeper than a few levels */

/* A name that an open file has lost. */
struct vacated_name {
    const struct node *node;
    uint64_t number; /* The inode number that follows from the name. */
    uint64_t salt;
};

static size_t label_size(size_t name_len, size_t key_len)
{
    return sizeof(struct label) + name_len + key_len + 2;
}

static struct label *label_new(struct node *parent, struct slice name, struct slice key)
{
    struct label *label = malloc(label_size(name.len, key.len));
    if (!label)
        return NULL;
    *label = (struct label){.name_len = (uint32_t)name.len, .key_len = (uint32_t)key.len, .parent = parent};
    uint8_t *name_end = slice_write((uint8_t *)label->text, name);
    *name_end = '\0';
    *slice_write(name_end + 1, key) = '\0';
    return label;
}

static void attach(struct fs *fs, struct node *node)
{
    HASH_ADD_KEYPTR(hh, fs->named, &node->label->parent,
                    (unsigned)(sizeof(struct node *) + node->label->name_len), node);
    node->attached = node->hh.tbl != NULL;
}

static void unattach(struct fs *fs, struct node *node)
{
    if (!node->attached)
        return;
    assert(fs->named);
    if (fs->next_to_evict == node)
        fs->next_to_evict = node->hh.next;
    HASH_DELETE(hh, fs->named, node);
    node->attached = false;
}

static void join_parent(struct fs *fs, struct node *node)
{
    struct node *parent = node_parent_locked(node);
    DL_APPEND(parent->children, node);
    parent->held_children += node->held;
    fs->node_bytes += node_bytes_locked(node);
}

static void leave_parent(struct fs *fs, struct node *node)
{
    struct node *parent = node_parent_locked(node);
    unattach(fs, node);
    DL_DELETE(parent->children, node);
    parent->held_children -= node->held;
    fs->node_bytes -= node_bytes_locked(node);
}

static void destroy(struct fs *fs, struct node *node)
{
    leave_parent(fs, node);
    inodes_free(node);
    free(node->label);
    free(node);
}

/* Frees the node, and then its ancestors, as far as nothing needs them. The root keeps a reference. */
static void collect(struct fs *fs, struct node *node)
{
    while (node->refs == 0 && !node->inodes && !node->held && !node->children) {
        struct node *parent = node_parent_locked(node);
        destroy(fs, node);
        node = parent;
    }
}

static struct node *node_new(struct node *parent, const struct node_kind *kind, struct slice name,
                             struct slice key)
{
    struct node *node = calloc(1, sizeof(*node));
    struct label *label = label_new(parent, name, key);
    if (!node || !label) {
        free(node);
        free(label);
        return NULL;
    }
    node->kind = kind;
    node->label = label;
    return node;
}

int nodes_init(struct fs *fs, struct error *err)
{
    fs->root = node_new(NULL, &root_kind, slice_of(""), slice_of(""));
    if (!fs->root)
        return error_no_memory(err);
    fs->root->refs = 1;
    fs->root->attached = true;
    fs->root->modified_at = fs->options.created_at;
    fs->root_inode = inode_new_locked(fs, fs->root);
    return fs->root_inode ? 0 : error_no_memory(err);
}

void nodes_free(struct fs *fs)
{
    if (!fs->root)
        return;
    for (struct node *node = fs->root; fs->root->children;) {
        while (node->children)
            node = node->children;
        struct node *parent = node_parent_locked(node);
        destroy(fs, node);
        node = parent;
    }
    inodes_free(fs->root);
    free(fs->root->label);
    free(fs->root);
    buffer_free(&fs->vacated);
}

struct node *node_find_locked(struct fs *fs, struct node *parent, struct slice name)
{
    if (!parent || name.len > SPELLING_MAX)
        return NULL;
    uint8_t key[sizeof(struct node *) + SPELLING_MAX];
    memcpy(key, &parent, sizeof(struct node *));
    slice_write(key + sizeof(struct node *), name);
    struct node *node;
    HASH_FIND(hh, fs->named, key, (unsigned)(sizeof(struct node *) + name.len), node);
    return node;
}

static size_t depth_of(const struct node *node)
{
    size_t depth = 0;
    while ((node = node_parent_locked(node)))
        depth++;
    return depth;
}

static uint64_t number_of_name_locked(const struct node *node)
{
    return inode_of_child(node_inode_locked(node_parent_locked(node)), node_name_locked(node));
}

void node_vacate_locked(struct fs *fs, const struct node *node)
{
    if (!node_is_cell(node) || !node->handles)
        return;
    const struct vacated_name name = {node, number_of_name_locked(node), ++fs->salts};
    buffer_add(&fs->vacated, slice_at(&name, sizeof(name)));
    fs->vacated.failed = false;
}

void node_closed_locked(struct fs *fs, const struct node *node)
{
    struct vacated_name *names = BUFFER_ITEMS(&fs->vacated, struct vacated_name);
    size_t kept = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&fs->vacated, struct vacated_name); i++)
        if (names[i].node != node)
            names[kept++] = names[i];
    fs->vacated.len = kept * sizeof(*names);
}

static uint64_t salt_locked(const struct fs *fs, const struct node *node)
{
    const struct vacated_name *names = BUFFER_ITEMS(&fs->vacated, struct vacated_name);
    const uint64_t number = fs->vacated.len > 0 ? number_of_name_locked(node) : 0;
    for (size_t i = BUFFER_COUNT(&fs->vacated, struct vacated_name); i-- > 0;)
        if (names[i].number == number)
            return names[i].salt;
    return 0;
}

/* Another thread may have added the same name meanwhile. */
static struct node *find_or_add_locked(struct fs *fs, struct node *parent, const struct node_kind *kind,
                                       struct slice name, struct slice key)
{
    struct node *node = node_find_locked(fs, parent, name);
    if (node)
        return node;
    node = node_new(parent, kind, name, key);
    if (!node)
        return NULL;
    node->modified_at = parent->modified_at;
    node->label->salt = salt_locked(fs, node);
    join_parent(fs, node);
    cache_count_node_locked(fs, node);
    if (kind->is_private || !parent->attached)
        return node;
    attach(fs, node);
    if (node->attached)
        return node;
    destroy(fs, node);
    return NULL;
}

int node_child(struct request *request, struct node *parent, struct slice name, struct node **out)
{
    struct fs *fs = request->fs;
    fs_lock(fs);
    const bool parent_exists = parent->attached;
    const size_t depth = depth_of(parent);
    *out = node_find_locked(fs, parent, name);
    if (*out)
        (*out)->refs++;
    fs_unlock(fs);
    if (*out)
        return 0;
    if (!parent_exists)
        return error_set(&request->call.error, -ENOENT, "its directory was removed");
    if (name.len > SPELLING_MAX || depth >= DEPTH_MAX)
        return -ENAMETOOLONG;

    const struct node_kind *kind = NULL;
    struct buffer *key = &request->workspace->key;
    buffer_clear(key);
    const int rc = parent->kind->child(request, parent, name, &kind, key);
    if (rc < 0)
        return rc;
    if (key->failed)
        return error_no_memory(&request->call.error);

    fs_lock(fs);
    *out = find_or_add_locked(fs, parent, kind, name, buffer_slice(key));
    if (*out)
        (*out)->refs++;
    fs_unlock(fs);
    return *out ? 0 : error_no_memory(&request->call.error);
}

void node_unref_locked(struct fs *fs, struct node *node)
{
    if (!node)
        return;
    node->refs--;
    collect(fs, node);
}

void node_detach_locked(struct fs *fs, struct node *node)
{
    node->refs++;
    struct node *child;
    struct node *following;
    DL_FOREACH_SAFE (node->children, child, following)
        node_detach_locked(fs, child);
    unattach(fs, node);
    ASSUME(node->refs > 0);
    node_set_held_locked(fs, node, false);
    node_unref_locked(fs, node);
}

struct label *node_copy_label(struct fs *fs, const struct node *target)
{
    fs_lock(fs);
    struct label *label =
        label_new(node_parent_locked(target), node_name_locked(target), node_key_locked(target));
    if (label)
        label->salt = target->label->salt;
    fs_unlock(fs);
    return label;
}

void node_move(struct fs *fs, struct node *node, struct node *target, struct label *label)
{
    fs_lock(fs);
    struct node *old_parent = node_parent_locked(node);
    const bool name_exists = target->attached;
    node_vacate_locked(fs, node);
    inodes_hand_over_locked(target, node);
    node_closed_locked(fs, target);
    node_detach_locked(fs, target);
    leave_parent(fs, node);
    free(node->label);
    node->label = label;
    join_parent(fs, node);
    if (name_exists)
        attach(fs, node);
    collect(fs, old_parent);
    fs_unlock(fs);
}

bool node_is_attached(struct fs *fs, const struct node *node)
{
    fs_lock(fs);
    const bool attached = node->attached;
    fs_unlock(fs);
    return attached;
}

bool node_set_held_locked(struct fs *fs, struct node *node, bool held)
{
    const bool was_held = node->held;
    if (held == was_held || (held && !node->attached))
        return was_held;
    struct node *parent = node_parent_locked(node);
    parent->held_children = parent->held_children + held - was_held;
    node->held = held;
    if (held)
        node->hold_number = ++fs->holds;
    collect(fs, node);
    return was_held;
}

bool node_set_held(struct fs *fs, struct node *node, bool held)
{
    fs_lock(fs);
    const bool was_held = node_set_held_locked(fs, node, held);
    fs_unlock(fs);
    return was_held;
}

bool node_is_held(struct fs *fs, const struct node *node)
{
    fs_lock(fs);
    const bool held = node->held;
    fs_unlock(fs);
    return held;
}

bool node_is_within_locked(const struct node *node, const struct node *ancestor)
{
    while (node && node != ancestor)
        node = node_parent_locked(node);
    return node != NULL;
}

struct node *node_walk_locked(const struct node *top, struct node *node)
{
    if (node->children)
        return node->children;
    while (node != top && !node->next)
        node = node_parent_locked(node);
    return node == top ? NULL : node->next;
}

struct node *node_table_locked(struct node *node)
{
    while (node && node->kind->key != KEY_TABLE)
        node = node_parent_locked(node);
    return node;
}

uint64_t inode_of_child(uint64_t parent_inode, struct slice name)
{
    /* Positive in a signed type too, and never 0 or the root's. */
    return XXH3_64bits_withSeed(name.data, name.len, parent_inode) >> 1 | 2;
}

uint64_t node_inode_locked(const struct node *node)
{
    return node_parent_locked(node) ? number_of_name_locked(node) ^ node->label->salt << 2 : FUSE_ROOT_ID;
}

uint64_t node_inode(struct fs *fs, const struct node *node)
{
    fs_lock(fs);
    const uint64_t inode = node_inode_locked(node);
    fs_unlock(fs);
    return inode;
}

static void add_path(const struct node *node, struct buffer *out)
{
    if (!node_parent_locked(node))
        return;
    add_path(node_parent_locked(node), out);
    buffer_add_byte(out, '/');
    buffer_add(out, node_name_locked(node));
}

void node_path(struct fs *fs, const struct node *node, struct buffer *out)
{
    fs_lock(fs);
    add_path(node, out);
    fs_unlock(fs);
}

int node_locate(struct request *request, const struct node *node, struct location *out)
{
    struct arena *arena = request_arena(request);
    *out = (struct location){.place.column.scope = SCOPE_ROW, .version = NO_VERSION};
    fs_lock(request->fs);
    for (const struct node *part = node; part; part = node_parent_locked(part)) {
        if (part != node && part->kind->key == KEY_OTHER)
            continue;
        const char *key = arena_text(arena, node_key_locked(part));
        if (!key)
            break;
        const struct slice bytes = slice_at(key, part->label->key_len);
        if (part == node) {
            out->name = arena_text(arena, node_name_locked(part));
            out->key = key;
        }
        if (part->kind->key == KEY_TABLE)
            out->place.table = key;
        else if (part->kind->key == KEY_ROW)
            out->place.row = bytes;
        else if (part->kind->key == KEY_COLUMN)
            out->place.column = column_parse(bytes);
        else if (part->kind->key == KEY_VERSION)
            out->version = strtoll(key, NULL, 10);
    }
    fs_unlock(request->fs);
    return arena_check(arena, &request->call.error);
}
