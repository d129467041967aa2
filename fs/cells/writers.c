#include "fs/cells/writers.h"

#include <limits.h>

#define SHELL_DESCRIPTORS 64 /* Checking only this many keeps close quick for a process with thousands. */
#define SCRIPT_DEPTH 12      /* A writer's ancestors are followed this far. */

void writers_init(struct writers *writers, pid_t opening_thread)
{
    *writers = (struct writers){.opener = process_of_thread(opening_thread), .last_thread = opening_thread};
}

/* Returns the index of the process in `recent`, or the last index if it is not there. */
static size_t place_of(const struct writers *writers, pid_t process)
{
    size_t place = 0;
    while (place < WRITERS_KEPT - 1 && writers->recent[place] != process)
        place++;
    return place;
}

void writers_add(struct writers *writers, pid_t thread)
{
    writers->has_written = true;
    writers->closed_last = false;
    if (thread == writers->last_thread || process_has_thread(writers->opener, thread))
        return;
    writers->last_thread = thread;
    pid_t lineage[SCRIPT_DEPTH];
    const size_t count = process_lineage(thread, writers->opener, lineage, SCRIPT_DEPTH);
    for (size_t i = 0; i < count; i++) {
        memmove(writers->recent + 1, writers->recent, place_of(writers, lineage[i]) * sizeof(pid_t));
        writers->recent[0] = lineage[i];
    }
}

void writers_note_close(struct writers *writers)
{
    writers->closed_last = true;
    writers->redirected |= !writers->has_written;
}

bool writers_opener_keeps_file(const struct writers *writers, const struct request *flush)
{
    struct fs *fs = flush->fs;
    const enum holding holding =
        process_holds(&fs->probe, flush->thread, node_inode(fs, flush->node), SHELL_DESCRIPTORS);
    return holding == HOLDING_YES || (holding == HOLDING_UNKNOWN && writers->redirected);
}

enum closing writers_closing(const struct writers *writers, const struct request *flush)
{
    if (flush->thread == 0)
        return CLOSING_OTHER;
    const bool by_opener = process_has_thread(writers->opener, flush->thread);
    const enum ending ending = process_ending(&flush->fs->probe, flush->thread);
    /* The opener's death ends the value, so doubt counts against it. Any other process that dies of an
     * unknown signal is most likely the head of a pipeline, whose script goes on. */
    if (ending == ENDING_UNKNOWN_SIGNAL && by_opener)
        return CLOSING_KILLED;
    if (ending != ENDING_KILLED && !by_opener)
        return CLOSING_OTHER;
    if (ending != ENDING_KILLED)
        return ending == ENDING_SUCCESS ? CLOSING_OPENER_SUCCEEDED : CLOSING_OPENER;
    const pid_t process = process_of_thread(flush->thread);
    return by_opener || writers->recent[place_of(writers, process)] == process ? CLOSING_KILLED
                                                                               : CLOSING_KILLED_HELPER;
}

bool writers_have_left(const struct writers *writers, struct fs *fs, uint64_t inode)
{
    /* After a signal the kernel goes on sending releases, so a file without one is still open. */
    bool held = !writers->closed_last || fs->loop.refuses_opens ||
                process_holds(&fs->probe, writers->opener, inode, INT_MAX) == HOLDING_YES;
    for (size_t i = 0; !held && i < WRITERS_KEPT && writers->recent[i] != 0; i++)
        held = process_holds(&fs->probe, writers->recent[i], inode, INT_MAX) == HOLDING_YES;
    return !held;
}
