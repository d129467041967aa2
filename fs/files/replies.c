#include "fs/files/replies.h"

#include "engine/command/call/reply.h"

/* Past any of these bounds the oldest replies are dropped. */
#define REPLIES_MAX 1024
#define REPLY_FILES_MAX 16
#define REPLY_MEMORY_BYTES (8 * MIB)

struct last_reply {
    uint64_t ctl; /* The inode number of the `.ctl` that took the command. */
    struct lineage writer;
    struct command_reply *reply;
    struct last_reply *prev, *next;
};

void lineage_update(struct lineage *caller, const struct request *request)
{
    if (caller->thread == request->thread && caller->uid == request->uid)
        return;
    *caller = (struct lineage){.uid = request->uid, .thread = request->thread};
    process_lineage(request->thread, 0, caller->processes, LINEAGE_DEPTH);
}

static void free_list(struct last_reply *list)
{
    while (list) {
        struct last_reply *last = list;
        list = last->next;
        reply_unref(last->reply);
        free(last);
    }
}

void last_replies_free(struct fs *fs)
{
    free_list(fs->last_replies);
}

static bool is_for(const struct last_reply *last, uint64_t ctl, const struct lineage *caller)
{
    return last->ctl == ctl && last->writer.uid == caller->uid;
}

void last_reply_keep(struct fs *fs, const struct node *ctl, const struct lineage *writer,
                     struct command_reply *reply)
{
    struct last_reply *newest = reply ? malloc(sizeof(*newest)) : NULL;
    if (!newest) {
        reply_unref(reply);
        return;
    }
    struct last_reply *dropped = NULL;
    struct last_reply *last;
    struct last_reply *following;
    size_t count = 0;
    size_t files = 0;
    size_t bytes = 0;
    fs_lock(fs);
    *newest = (struct last_reply){.ctl = node_inode_locked(ctl), .writer = *writer, .reply = reply};
    DL_FOREACH_SAFE (fs->last_replies, last, following) {
        const bool in_file = last->reply->fd >= 0;
        const bool superseded =
            is_for(last, newest->ctl, writer) && last->writer.processes[0] == writer->processes[0];
        if (superseded || count == REPLIES_MAX || files + in_file > REPLY_FILES_MAX ||
            bytes + last->reply->tail.capacity > REPLY_MEMORY_BYTES) {
            DL_DELETE(fs->last_replies, last);
            LL_PREPEND(dropped, last);
            continue;
        }
        count++;
        files += in_file;
        bytes += last->reply->tail.capacity;
    }
    DL_PREPEND(fs->last_replies, newest);
    fs_unlock(fs);
    free_list(dropped);
}

/* Returns the index of the first process in the reader's lineage that the writer's has too, or
 * LINEAGE_DEPTH. */
static size_t distance(const struct lineage *reader, const struct lineage *writer)
{
    for (size_t i = 0; i < LINEAGE_DEPTH && reader->processes[i] != 0; i++)
        for (size_t j = 0; j < LINEAGE_DEPTH; j++)
            if (reader->processes[i] == writer->processes[j])
                return i;
    return LINEAGE_DEPTH;
}

struct command_reply *last_reply_find(struct fs *fs, const struct node *ctl, const struct lineage *reader)
{
    const struct last_reply *nearest = NULL;
    fs_lock(fs);
    const uint64_t number = node_inode_locked(ctl);
    for (const struct last_reply *last = fs->last_replies; last; last = last->next)
        if (is_for(last, number, reader) &&
            (!nearest || distance(reader, &last->writer) < distance(reader, &nearest->writer)))
            nearest = last;
    struct command_reply *reply = nearest ? reply_ref(nearest->reply) : NULL;
    fs_unlock(fs);
    return reply;
}
