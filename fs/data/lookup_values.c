#include "fs/data/lookup_values.h"

#include "fs/request/request.h"
#include "fs/tree/kind.h"

#define USABLE_MS 20
#define VALUE_BYTES_MAX (128 * KIB)

static struct glimpse *glimpse_of(const struct request *request)
{
    return &request->fs->glimpses[request->thread % GLIMPSES];
}

bool glimpse_is_useful(struct fs *fs, const struct node *node)
{
    if (!fs->abilities.is_shared)
        return false;
    fs_lock(fs);
    const bool may_fit = node->kind->type == S_IFREG && node->size <= VALUE_BYTES_MAX;
    fs_unlock(fs);
    return may_fit;
}

void glimpse_keep(struct request *request, const struct node *node, const struct cell *cell)
{
    struct glimpse *glimpse = glimpse_of(request);
    const bool fits = cell->value.len <= VALUE_BYTES_MAX;
    fs_lock(request->fs);
    *glimpse = (struct glimpse){.thread = fits ? request->thread : 0,
                                .inode = node_inode_locked(node),
                                .changes = request->changes,
                                .usable_until = steady_ms() + USABLE_MS,
                                .timestamp = cell->timestamp,
                                .value = glimpse->value};
    buffer_set(&glimpse->value, slice_head(cell->value, fits ? cell->value.len : 0));
    if (glimpse->value.failed) {
        buffer_free(&glimpse->value);
        glimpse->thread = 0;
    }
    fs_unlock(request->fs);
}

/* An open by way of /proc/PID/fd comes without a lookup, and needs a file that is open already. */
bool glimpse_take(struct request *request, const struct node *node, struct cell *cell)
{
    struct glimpse *glimpse = glimpse_of(request);
    if (request->thread == 0)
        return false;
    fs_lock(request->fs);
    const bool usable = glimpse->thread == request->thread && request->started_at < glimpse->usable_until &&
                        glimpse->changes == request->fs->changes && !node->handles &&
                        glimpse->inode == node_inode_locked(node);
    if (usable) {
        *cell = (struct cell){.value = arena_copy(request_arena(request), buffer_slice(&glimpse->value)),
                              .timestamp = glimpse->timestamp};
        glimpse->thread = 0;
    }
    fs_unlock(request->fs);
    return usable && !request_arena(request)->failed;
}

void glimpses_free(struct fs *fs)
{
    for (size_t i = 0; i < GLIMPSES; i++)
        buffer_free(&fs->glimpses[i].value);
}
