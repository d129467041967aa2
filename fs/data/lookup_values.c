#include "fs/data/lookup_values.h"

#define USABLE_MS 20
#define VALUE_BYTES_MAX (128 * KIB)

static struct lookup_value *slot_of(const struct request *request)
{
    return &request->fs->lookup_values[request->thread % LOOKUP_VALUES];
}

bool lookup_value_is_useful(struct fs *fs, const struct node *node)
{
    if (!fs->abilities.is_shared)
        return false;
    fs_lock(fs);
    const bool may_fit = node->kind->type == S_IFREG && node->size <= VALUE_BYTES_MAX;
    fs_unlock(fs);
    return may_fit;
}

void lookup_value_keep(struct request *request, const struct node *node, const struct cell *cell)
{
    struct lookup_value *kept = slot_of(request);
    const bool fits = cell->value.len <= VALUE_BYTES_MAX;
    fs_lock(request->fs);
    *kept = (struct lookup_value){.thread = fits ? request->thread : 0,
                                  .inode = node_inode_locked(node),
                                  .changes = request->changes,
                                  .usable_until = steady_ms() + USABLE_MS,
                                  .timestamp = cell->timestamp,
                                  .value = kept->value};
    buffer_set(&kept->value, slice_head(cell->value, fits ? cell->value.len : 0));
    if (kept->value.failed) {
        buffer_free(&kept->value);
        kept->thread = 0;
    }
    fs_unlock(request->fs);
}

/* An open by way of /proc/PID/fd comes without a lookup, so no value is reused while the cell is open. */
bool lookup_value_take(struct request *request, const struct node *node, struct cell *cell)
{
    struct lookup_value *kept = slot_of(request);
    if (request->thread == 0)
        return false;
    fs_lock(request->fs);
    const bool usable = kept->thread == request->thread && request->started_at < kept->usable_until &&
                        kept->changes == request->fs->changes && !node->handles &&
                        kept->inode == node_inode_locked(node);
    if (usable) {
        *cell = (struct cell){.value = arena_copy(request_arena(request), buffer_slice(&kept->value)),
                              .timestamp = kept->timestamp};
        kept->thread = 0;
    }
    fs_unlock(request->fs);
    return usable && !request_arena(request)->failed;
}

void lookup_values_free(struct fs *fs)
{
    for (size_t i = 0; i < LOOKUP_VALUES; i++)
        buffer_free(&fs->lookup_values[i].value);
}
