/* The kernel's inodes. The address of an inode is its FUSE node id.
 *
 * The kernel keeps one size and one page cache for each inode, and sendfile, splice, mmap and fstat obey them
 * without asking us. So two opens of a file never share an inode. A node has one inode for each open, and
 * they all show the same inode number.
 *
 * While a file is not open, every lookup gets the same, *shared* inode, and the kernel may cache its name,
 * attributes and bytes. While the file is open, every lookup gets a new, *private* inode, whose name is not
 * cached. An open that reaches an inode which does not suit it is answered with ESTALE. The kernel then looks
 * the path up again, and retries once.
 *
 * The filesystem's mutex guards every field. */
#pragma once

#include "fs/tree/node.h"

struct inode {
    struct node *node;
    struct inode *prev, *next; /* The node lists its inodes, the newest first. */
    struct handle *handle;     /* The open file that decides the size and the bytes, or NULL. */
    uint64_t lookups;          /* The kernel's references. */
    uint32_t refs;             /* Our references. */

    bool shared;            /* The kernel may have led more than one caller to it. */
    bool reserved;          /* It was made for one caller, who has not opened it yet. */
    bool attributes_cached; /* The kernel may answer `stat` without asking. */
    int64_t cached_time;    /* The time that it would then show. */
    int64_t cached_until;   /* By steady_ms. */

    /* The kernel ignores a reply that another has overtaken, so we know its size only within these bounds. */
    uint64_t least_size;
    uint64_t greatest_size;

    bool has_pages;        /* The page cache may hold some of its bytes. */
    uint64_t pages_digest; /* The hash of the value that those pages are from, or 0 if that is unknown. */
};

static inline struct inode *inode_of_id(struct fs *fs, fuse_ino_t id)
{
    return id == FUSE_ROOT_ID ? fs->root_inode : (struct inode *)id; // NOLINT(performance-no-int-to-ptr)
}

static inline fuse_ino_t inode_id(const struct fs *fs, const struct inode *inode)
{
    return inode == fs->root_inode ? FUSE_ROOT_ID : (uintptr_t)inode;
}

/* ---- Lifetime ---- */

/* Makes a private inode and gives the caller a reference. Returns NULL if memory ran out. */
struct inode *inode_new_locked(struct fs *fs, struct node *node);

/* Chooses the inode with which to answer a lookup of a file of this size, and gives the caller a reference.
 * Returns NULL if memory ran out. */
struct inode *inode_for_lookup_locked(const struct request *request, struct node *node, uint64_t size);

void inode_unref_locked(struct fs *fs, struct inode *inode);
void inode_forget(struct fs *fs, struct inode *inode, uint64_t lookups);

/* Frees the inodes of a node whatever refers to them, once the mount has ended. */
void inodes_free(struct node *node);

/* Hands the open files of `from` to `to`, the cell that a rename has put in its place. */
void inodes_hand_over_locked(struct node *from, struct node *to);

/* ---- Sending an open round again ---- */

/* Returns ESTALE, and sees to it that the caller's retry gets a private inode. */
int inode_refuse_open(struct request *request);

/* Sets `request->retried` and `request->retried_here`. */
void inode_recognize_retry(struct request *request);

/* The caller's retry is over: it has opened the file, or has found that there is none. */
void inode_end_retry_locked(const struct request *request, const struct node *node);

/* ---- The kernel's copy of the size and the bytes ---- */

/* Records that a reply gives the kernel this size. */
static inline void inode_tell_size_locked(struct inode *inode, uint64_t size)
{
    inode->least_size = MIN(inode->least_size, size);
    inode->greatest_size = MAX(inode->greatest_size, size);
}

/* Records that the kernel now has exactly this size. */
static inline void inode_set_size_locked(struct inode *inode, uint64_t size)
{
    inode->least_size = inode->greatest_size = size;
}

/* Records that the kernel raises its size to `end` if it is smaller, as it does after a write. */
static inline void inode_note_growth_locked(struct inode *inode, uint64_t end)
{
    inode->least_size = MAX(inode->least_size, end);
    inode->greatest_size = MAX(inode->greatest_size, end);
}

/* Makes the next `stat` ask us, and the kernel ignore attributes that are on their way. It never blocks.
 * Returns false if the kernel does not have the inode. */
bool inode_drop_attributes(struct fs *fs, struct inode *inode);

/* Drops the attributes, and the cached pages from `offset` on. It waits for reads in flight, which the loop
 * has to answer, so the loop itself may call it only for an inode that is not open. */
void inode_drop_pages(struct fs *fs, struct inode *inode, uint64_t offset);

/* Raises the kernel's size to `size`, by giving it the last bytes of the file. It waits for reads in flight
 * too. Nothing but a reply can lower the size. */
void inode_grow(struct fs *fs, struct inode *inode, uint64_t size, struct slice last_bytes);

/* Makes an inode that is being opened show `value`. With `fill`, a small value goes into the page cache at
 * once, which saves the first read a request. The kernel's size must not be above that of the value. */
void inode_show_value(struct fs *fs, struct inode *inode, struct slice value, bool fill);

/* Gives the kernel a size beyond any real one, so that it asks us for every byte that a program reads. */
void inode_hide_size(struct fs *fs, struct inode *inode);

/* Sends the kernel a notification. A failure only means that the kernel has nothing to change. */
void kernel_notify(const struct fs *fs, int code, struct slice head, struct slice tail);
