/* The control entries that only read. Each open gives the text as of that moment; their size shows as 0. */
#include <unistd.h>

#include "engine/command/command.h"
#include "fs/handle.h"
#include "fs/kind.h"

/* The text lies in the workspace, unless `rc` is a failure. */
static int open_text(struct request *request, struct node *node, int rc)
{
    struct buffer *text = request_out(request);
    if (rc == 0)
        rc = buffer_check(text, &request->call.error);
    return rc < 0 ? rc : snapshot_open(request, node, buffer_slice(text));
}

static int open_errors(struct request *request, struct node *node)
{
    error_log_read(request->fs->options.errors, request_out(request));
    return open_text(request, node, 0);
}

static int open_help(struct request *request, struct node *node)
{
    report_help(request_out(request));
    return open_text(request, node, 0);
}

static int open_status(struct request *request, struct node *node)
{
    struct fs *fs = request->fs;
    if (request->call.no_wait)
        return -EAGAIN;
    fs_lock(fs);
    const size_t node_bytes = fs->node_bytes;
    fs_unlock(fs);
    buffer_printf(request_out(request), "pid %d\nnames_memory_bytes %zu\nopen_files_memory_bytes %zu\n",
                  getpid(), node_bytes, (size_t)fs->spool.memory_bytes);
    return open_text(request, node, report_status(fs->store, request_out(request), &request->call));
}

static int open_report(struct request *request, struct node *node,
                       int (*report)(struct store *store, const char *table, struct buffer *out,
                                     struct call *call))
{
    if (request->call.no_wait)
        return -EAGAIN;
    struct location at;
    int rc = node_locate(request, node, &at);
    if (rc == 0)
        rc = report(request->fs->store, at.place.table, request_out(request), &request->call);
    return open_text(request, node, rc);
}

static int open_schema(struct request *request, struct node *node)
{
    return open_report(request, node, report_schema);
}

static int open_regions(struct request *request, struct node *node)
{
    return open_report(request, node, report_regions);
}

const struct node_kind errors_kind = {.type = S_IFREG, .never_waits = true, .open = open_errors};
const struct node_kind help_kind = {.type = S_IFREG, .never_waits = true, .open = open_help};
const struct node_kind status_kind = {.type = S_IFREG, .never_waits = true, .open = open_status};
const struct node_kind schema_kind = {.type = S_IFREG, .open = open_schema};
const struct node_kind regions_kind = {.type = S_IFREG, .open = open_regions};
