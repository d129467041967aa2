#include "fs/draft.h"

#include "fs/cells.h"
#include "fs/facts.h"

/* What the next publication has to do. */
enum change_due {
    DUE_NOTHING,
    DUE_CREATION,   /* only make sure that the cell exists */
    DUE_TRUNCATION, /* the open emptied it, and nothing was written */
    DUE_WRITES,
};

struct draft {
    struct handle handle;
    struct content content;
    struct admission admission;
    enum change_due due;
    int failure; /* after one, nothing more is published */

    /* An appending draft sends only its own bytes, so that it cannot undo another's. Its value is `unloaded`
     * bytes that only the store has, then the content, of which the store has the first `stored`. */
    bool appends;
    size_t unloaded;
    size_t stored;

    bool has_version; /* the next publication amends the version at `timestamp` */
    int64_t timestamp;
    bool sets_ttl;
    int64_t ttl_ms;
    bool syncs;
};

static struct draft *draft_of(const struct request *request)
{
    return (struct draft *)request->handle;
}

static void note_size(struct draft *draft)
{
    draft->handle.draft_size = draft->unloaded + draft->content.size;
}

/* Returns `rc`. Any failure but "try again" is final. */
static int conclude(struct request *request, struct draft *draft, int rc)
{
    if (rc < 0 && !(rc == -EAGAIN && request->call.no_wait)) {
        draft->failure = rc;
        draft->due = DUE_NOTHING;
        store_release(request->fs->store, &draft->admission);
    }
    note_size(draft);
    return rc;
}

static int admit(struct request *request, struct draft *draft, uint64_t value_bytes)
{
    struct location at;
    const int rc = node_locate(request, draft->handle.node, &at);
    return rc < 0 ? rc
                  : store_admit(request->fs->store, &at.place, value_bytes, false, &draft->admission,
                                &request->call);
}

/* ---- Publishing ---- */

static struct operation writing(const struct draft *draft, const struct location *at, struct slice content)
{
    const bool appends = draft->appends && draft->due == DUE_WRITES;
    return (struct operation){
        .kind = appends ? OPERATION_APPEND : OPERATION_PUT,
        .column = at->place.column,
        .value = slice_tail(content, appends ? draft->stored : 0),
        .has_timestamp = draft->has_version || at->version != NO_VERSION,
        .amend = draft->has_version && at->version == NO_VERSION,
        .timestamp = at->version != NO_VERSION ? at->version : draft->timestamp,
    };
}

static int send(struct request *request, struct draft *draft, const struct location *at, struct slice content)
{
    struct fs *fs = request->fs;
    struct outcome outcome = {0};
    struct operation operations[] = {
        writing(draft, at, content),
        {.kind = OPERATION_SET_TTL, .column = at->place.column, .ttl_ms = draft->ttl_ms},
    };
    operations[0].outcome = &outcome;
    struct mutation mutation = {
        .row = at->place.row, .operations = operations, .count = draft->sets_ttl ? 2 : 1, .admitted = true};
    if (draft->due == DUE_CREATION && !draft->has_version && at->version == NO_VERSION)
        mutation.condition = (struct condition){.kind = CONDITION_ABSENT, .column = at->place.column};

    void *const origin = request->call.origin;
    const bool kernel_knows = at->version == NO_VERSION && !draft->sets_ttl;
    request->call.origin = kernel_knows ? &fs->origin_known : &fs->origin_busy;
    const int rc = store_mutate(fs->store, at->place.table, &mutation, 1, NULL, &request->call);
    request->call.origin = origin;
    if (rc == 0) {
        draft->has_version = true;
        draft->timestamp = outcome.timestamp;
    }
    return rc == -ECANCELED ? request_answer(request, 0) : rc;
}

static int publish_content(struct request *request, struct draft *draft)
{
    struct location at;
    struct slice content;
    int rc = node_locate(request, draft->handle.node, &at);
    if (rc == 0)
        rc = content_view(&draft->content, &content, &request->call.error);
    if (rc != 0)
        return rc;
    rc = send(request, draft, &at, content);
    content_unview(&draft->content, content);
    return rc;
}

static int publish(struct request *request, struct draft *draft)
{
    if (draft->due == DUE_NOTHING || !node_is_attached(request->fs, draft->handle.node))
        return 0;
    if (request->call.no_wait && (draft->syncs || draft->content.size - draft->stored > INLINE_BYTES_MAX))
        return -EAGAIN;
    const int rc = publish_content(request, draft);
    /* Nothing was applied, so it stays due: at the latest the release, which nothing cancels, publishes it.
     */
    if (rc == -EINTR)
        return request_answer(request, rc);
    if (rc != 0)
        return conclude(request, draft, rc);
    draft->due = DUE_NOTHING;
    draft->stored = draft->appends ? draft->content.size : 0;
    store_release(request->fs->store, &draft->admission);
    row_mark_filled(request->fs, draft->handle.node);
    return draft->syncs ? store_sync(request->fs->store, &request->call) : 0;
}

/* ---- The handle ---- */

static int check_sound(const struct draft *draft)
{
    return draft->failure == -EINTR ? -EIO : draft->failure;
}

static int read_draft(struct request *request, struct buffer *out)
{
    return content_read(&draft_of(request)->content, request->offset, request->size, out,
                        &request->call.error);
}

static int write_draft(struct request *request)
{
    struct draft *draft = draft_of(request);
    if (draft->failure != 0)
        return check_sound(draft);
    /* The kernel's idea of the end is the size of whichever version it saw last. */
    const bool at_end = draft->appends || (request->flags & O_APPEND);
    const uint64_t offset = at_end ? draft->content.size : request->offset;
    int rc = admit(request, draft, draft->unloaded + MAX(offset + request->bytes.len, draft->content.size));
    if (rc == 0)
        rc =
            content_write(&draft->content, &request->fs->spool, offset, request->bytes, &request->call.error);
    if (rc == 0)
        draft->due = DUE_WRITES;
    return conclude(request, draft, rc);
}

/* Puts the stored value before what is not yet published. */
static int load_before(struct request *request, struct draft *draft, const struct location *at)
{
    struct spool *spool = &request->fs->spool;
    struct error *err = &request->call.error;
    struct cell cell;
    struct facts facts;
    int rc = cell_read(request, at, DETAIL_VALUES, &cell, &facts);
    struct slice own;
    if (rc == 0)
        rc = content_view(&draft->content, &own, err);
    if (rc != 0)
        return rc;
    struct content whole = {0};
    rc = content_write(&whole, spool, 0, cell.value, err);
    if (rc == 0)
        rc = content_write(&whole, spool, whole.size, slice_tail(own, draft->stored), err);
    content_unview(&draft->content, own);
    content_free(rc == 0 ? &draft->content : &whole, spool);
    if (rc < 0)
        return rc;
    draft->content = whole;
    draft->unloaded = 0;
    draft->stored = draft->appends ? cell.value.len : 0;
    return 0;
}

static int stop_appending(struct request *request, struct draft *draft)
{
    struct location at;
    int rc = node_locate(request, draft->handle.node, &at);
    if (rc == 0 && request->offset > 0)
        rc = load_before(request, draft, &at);
    if (rc < 0 && rc != -ENOENT)
        return rc;
    draft->appends = false;
    draft->unloaded = draft->stored = 0;
    return 0;
}

static int truncate_draft(struct request *request)
{
    struct draft *draft = draft_of(request);
    if (draft->failure != 0)
        return check_sound(draft);
    int rc = admit(request, draft, request->offset);
    if (rc == 0 && draft->appends)
        rc = stop_appending(request, draft);
    if (rc == 0)
        rc = content_resize(&draft->content, &request->fs->spool, request->offset, &request->call.error);
    if (rc == 0)
        draft->due = DUE_WRITES;
    return conclude(request, draft, rc);
}

static int flush_draft(struct request *request)
{
    struct draft *draft = draft_of(request);
    if (draft->due == DUE_NOTHING)
        return 0;
    const enum closing closing = writers_closing(&draft->handle.writers, request);
    const bool written = draft->due == DUE_WRITES;
    const bool killed = closing == CLOSING_KILLED || (closing == CLOSING_KILLED_BYSTANDER && !written);
    if (!killed)
        return closing == CLOSING_OPENER && written ? publish(request, draft) : 0;
    if (draft->appends)
        return closing == CLOSING_KILLED && written ? publish(request, draft) : 0;

    request_log(request, "a writer was killed by a signal, so the value stays as it was");
    /* The bystander may have been the producer, dead before its first byte. If it was not, a write will come.
     */
    if (closing == CLOSING_KILLED_BYSTANDER)
        draft->due = DUE_NOTHING;
    else
        conclude(request, draft, -EIO);
    return 0;
}

static int sync_draft(struct request *request)
{
    struct draft *draft = draft_of(request);
    return draft->failure != 0 ? check_sound(draft) : publish(request, draft);
}

static int release_draft(struct request *request)
{
    return publish(request, draft_of(request));
}

static void free_draft(struct fs *fs, struct handle *handle)
{
    struct draft *draft = (struct draft *)handle;
    store_release(fs->store, &draft->admission);
    content_free(&draft->content, &fs->spool);
}

static const struct handle_ops draft_ops = {
    .is_draft = true,
    .read = read_draft,
    .write = write_draft,
    .truncate = truncate_draft,
    .flush = flush_draft,
    .sync = sync_draft,
    .release = release_draft,
    .free = free_draft,
};

/* ---- Opening ---- */

/* Finds what the draft starts from. ENOENT if there is no such cell. */
static int find_base(struct request *request, struct draft *draft, struct node *node,
                     const struct location *at)
{
    const bool keeps_value = !(request->flags & O_TRUNC);
    if (keeps_value && (!draft->appends || flags_read(request->flags)))
        return load_before(request, draft, at);
    if (request->creating)
        return -ENOENT;
    struct facts facts;
    const int rc = facts_get(request, node, true, &facts);
    if (rc == 0 && keeps_value)
        draft->unloaded = facts.size;
    return rc;
}

static int start_draft(struct request *request, struct draft *draft, struct node *node,
                       const struct location *at)
{
    const int flags = request->flags;
    const bool exclusive = (flags & O_EXCL) && at->version == NO_VERSION;
    const bool being_written = handle_any_draft(request->fs, node);
    if (exclusive && being_written)
        return -EEXIST;
    if (!request->creating && !node_is_attached(request->fs, node))
        return -ENOENT;

    draft->appends = (flags & O_APPEND) && !(flags & O_TRUNC) && at->version == NO_VERSION;
    draft->syncs = flags & O_DSYNC;
    int rc = exclusive ? -ENOENT : find_base(request, draft, node, at);
    if (rc == -ENOENT && (request->creating || being_written)) {
        draft->due = DUE_CREATION;
        rc = request_answer(request, 0);
    }
    if (rc == 0)
        rc = store_admit(request->fs->store, &at->place, 0, exclusive, &draft->admission, &request->call);
    if (flags & O_TRUNC)
        draft->due = DUE_TRUNCATION;
    draft->has_version = draft->admission.claimed;
    draft->timestamp = draft->admission.claim_timestamp;
    note_size(draft);
    return rc == -EEXIST ? request_answer(request, rc) : rc;
}

int draft_open(struct request *request, struct node *node, const struct location *at)
{
    struct draft *draft = handle_new(request, &draft_ops, sizeof(*draft));
    return draft ? handle_open(request, node, &draft->handle, start_draft(request, draft, node, at))
                 : -ENOMEM;
}

static struct draft *own_draft(struct request *request, const struct node *node)
{
    fs_lock(request->fs);
    struct draft *draft = (struct draft *)handle_own_draft_locked(request, node);
    fs_unlock(request->fs);
    return draft;
}

int draft_publish_own(struct request *request, struct node *node)
{
    struct draft *draft = own_draft(request, node);
    return draft ? publish(request, draft) : 0;
}

int draft_show_own(struct request *request, struct node *node)
{
    struct draft *draft = own_draft(request, node);
    if (!draft)
        return snapshot_open(request, node, slice_of(""));
    if (request->call.no_wait && draft->content.size > INLINE_BYTES_MAX)
        return -EAGAIN;
    struct slice content;
    int rc = content_view(&draft->content, &content, &request->call.error);
    if (rc != 0)
        return rc;
    rc = snapshot_open(request, node, content);
    content_unview(&draft->content, content);
    return rc;
}

bool draft_set_own_ttl(struct request *request, struct node *node, int64_t ttl_ms)
{
    struct draft *draft = own_draft(request, node);
    if (!draft || draft->due == DUE_NOTHING)
        return false;
    draft->sets_ttl = true;
    draft->ttl_ms = ttl_ms;
    return true;
}
