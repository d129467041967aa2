#include "fs/tree/kernel_copy.h"

#include <linux/fuse.h>
#include <sys/uio.h>
#include <xxhash.h>

#define FILL_BYTES_MAX (128 * KIB)
#define HIDDEN_SIZE (UINT64_C(1) << 60)

void kernel_notify(const struct fs *fs, int code, struct slice head, struct slice tail)
{
    struct fuse_out_header header = {.len = (uint32_t)(sizeof(header) + head.len + tail.len), .error = code};
    const struct iovec parts[] = {
        {&header, sizeof(header)}, {(void *)head.data, head.len}, {(void *)tail.data, tail.len}};
    UNUSED const ssize_t written = writev(fs->device, parts, COUNT_OF(parts));
}

bool inode_drop_attributes(struct fs *fs, struct inode *inode)
{
    return fuse_lowlevel_notify_inval_inode(fs->session, inode_id(fs, inode), -1, 0) == 0;
}

void inode_drop_pages(struct fs *fs, struct inode *inode, uint64_t offset)
{
    fuse_lowlevel_notify_inval_inode(fs->session, inode_id(fs, inode), (off_t)offset, 0);
}

/* The kernel puts the bytes into its page cache, and raises its size to their end. */
static void store_pages(struct fs *fs, const struct inode *inode, uint64_t offset, struct slice bytes)
{
    const struct fuse_notify_store_out notice = {
        .nodeid = inode_id(fs, inode), .offset = offset, .size = (uint32_t)bytes.len};
    kernel_notify(fs, FUSE_NOTIFY_STORE, slice_at(&notice, sizeof(notice)), bytes);
}

void inode_grow(struct fs *fs, struct inode *inode, uint64_t size, struct slice last_bytes)
{
    fs_lock(fs);
    const bool may_be_smaller = inode->least_size < size;
    inode->has_pages |= may_be_smaller;
    inode_note_growth_locked(inode, size);
    fs_unlock(fs);
    if (!may_be_smaller)
        return;
    inode_drop_attributes(fs, inode); /* A smaller size may still be on its way. */
    store_pages(fs, inode, size - last_bytes.len, last_bytes);
}

void inode_show_value(struct fs *fs, struct inode *inode, struct slice value, bool fill)
{
    const uint64_t digest = XXH3_64bits(value.data, value.len) | 1;
    fs_lock(fs);
    const bool had_pages = inode->has_pages;
    const bool pages_are_right = had_pages && inode->pages_digest == digest;
    const bool fills = fill && !pages_are_right && value.len > 0 && value.len <= FILL_BYTES_MAX;
    inode->has_pages = pages_are_right || fills;
    inode->pages_digest = digest;
    fs_unlock(fs);

    /* Old pages are dropped, never overwritten: splice may have left them in somebody's pipe. */
    if (had_pages && !pages_are_right)
        inode_drop_pages(fs, inode, 0);
    if (value.len > 0)
        inode_grow(fs, inode, value.len, slice_tail(value, value.len - 1));
    if (fills)
        store_pages(fs, inode, 0, value);
}

void inode_hide_size(struct fs *fs, struct inode *inode)
{
    inode_grow(fs, inode, HIDDEN_SIZE, slice_of("\n"));
}
