#include "engine/lsm/disk/epoch.h"

#include <unistd.h>

uint64_t epoch_stamp(struct epoch *epoch)
{
    return atomic_load(&epoch->now);
}

/* The epoch advances only when the readers of the previous epoch have left. So after two advances, every
 * reader that entered at or before `stamp` has left. */
bool epoch_passed(struct epoch *epoch, uint64_t stamp)
{
    uint64_t now = atomic_load(&epoch->now);
    while (now < stamp + 2 && sharded_counter_sum(&epoch->readers[(now + 1) & 1]) == 0)
        if (atomic_compare_exchange_strong(&epoch->now, &now, now + 1))
            now++;
    return now >= stamp + 2;
}

void epoch_wait(struct epoch *epoch)
{
    const uint64_t stamp = epoch_stamp(epoch);
    while (!epoch_passed(epoch, stamp))
        usleep(50);
}
