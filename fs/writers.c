#include "fs/writers.h"

#include <signal.h>

void writers_init(struct writers *writers, pid_t opening_thread)
{
    *writers = (struct writers){.opener = process_of_thread(opening_thread)};
}

static bool has_written(const struct writers *writers, pid_t thread)
{
    for (size_t i = 0; i < MIN(writers->count, WRITERS_KEPT); i++)
        if (process_has_thread(writers->recent[i], thread))
            return true;
    return false;
}

void writers_add(struct writers *writers, pid_t thread)
{
    writers->closed_last = false;
    if (thread != writers->opener && !has_written(writers, thread))
        writers->recent[writers->count++ % WRITERS_KEPT] = process_of_thread(thread);
}

enum closing writers_closing(const struct writers *writers, const struct request *flush)
{
    const bool by_opener = process_has_thread(writers->opener, flush->thread);
    const int ending = process_fatal_signal(&flush->fs->probe, flush->thread, flush->uid);
    if (ending == 0)
        return by_opener ? CLOSING_OPENER : CLOSING_OTHER;
    if (by_opener || has_written(writers, flush->thread))
        return CLOSING_KILLED;
    /* One that fed a pipe, as before `| head`, has ended normally. */
    return ending == SIGPIPE ? CLOSING_OTHER : CLOSING_KILLED_BYSTANDER;
}

bool writers_have_left(const struct writers *writers, struct fs *fs, uint64_t inode)
{
    bool held = !writers->closed_last || process_holds(&fs->probe, writers->opener, inode);
    for (size_t i = 0; !held && i < MIN(writers->count, WRITERS_KEPT); i++)
        held = process_holds(&fs->probe, writers->recent[i], inode);
    return !held;
}
