#include "tools/servers/common/allowance.h"

#define OWN_BYTES (64 * KIB)
#define POOL_BYTES (16 * MIB)
#define DRAWN_BYTES_MAX (6 * MIB) /* One connection may draw this much from the pool. */

static void draw_locked(struct share *share, size_t bytes)
{
    struct allowance *allowance = share->allowance;
    allowance->drawn_bytes = allowance->drawn_bytes - share->drawn_bytes + bytes;
    if (bytes <= share->drawn_bytes)
        pthread_cond_broadcast(&allowance->freed);
    share->drawn_bytes = bytes;
}

static bool try_grow_locked(struct share *share, size_t bytes)
{
    struct allowance *allowance = share->allowance;
    if (bytes <= DRAWN_BYTES_MAX && allowance->drawn_bytes - share->drawn_bytes + bytes <= POOL_BYTES) {
        draw_locked(share, bytes);
        return true;
    }
    if (allowance->turn_taken)
        return false;
    allowance->turn_taken = share->has_turn = true;
    draw_locked(share, 0);
    return true;
}

void share_cover(struct share *share, enum share_use use, size_t bytes)
{
    share->needed_bytes[use] = bytes;
    const size_t needed = share->needed_bytes[SHARE_CALL] + share->needed_bytes[SHARE_REPLY];
    if (share->has_turn || needed <= OWN_BYTES + share->drawn_bytes)
        return;

    struct allowance *allowance = share->allowance;
    pthread_mutex_lock(&allowance->mutex);
    while (!try_grow_locked(share, needed - OWN_BYTES)) {
        allowance->waiting++;
        pthread_cond_wait(&allowance->freed, &allowance->mutex);
        allowance->waiting--;
    }
    pthread_mutex_unlock(&allowance->mutex);
}

void share_release(struct share *share)
{
    struct allowance *allowance = share->allowance;
    if (share_is_drawn(share)) {
        pthread_mutex_lock(&allowance->mutex);
        if (share->has_turn)
            allowance->turn_taken = false;
        draw_locked(share, 0);
        pthread_mutex_unlock(&allowance->mutex);
    }
    *share = (struct share){.allowance = allowance};
}
