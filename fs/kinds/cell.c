/* A cell, or a scratch file, which is a cell of SCRATCH_FAMILY. */
#include "fs/kinds/cell.h"

#include <stdio.h>

#include "fs/draft.h"
#include "fs/facts.h"
#include "fs/kinds/attributes.h"

#define NEEDS_COLON "a cell is named FAMILY:QUALIFIER, and a scratch file begins with a dot"

int cell_stat(struct request *request, struct node *node, struct facts *facts)
{
    struct location at;
    struct cell cell;
    const bool glimpses = glimpse_is_useful(request->fs, node);
    int rc = node_locate(request, node, &at);
    if (rc == 0)
        rc = cell_read(request, &at, glimpses ? DETAIL_VALUES : DETAIL_SIZES, &cell, facts);
    if (rc == 0 && glimpses)
        glimpse_keep(request, node, &cell);
    return rc;
}

static bool lacks_colon(const struct column *column)
{
    return column_is_scratch(column) && column->qualifier.data[0] != '.';
}

static bool is_made_as_by_mkstemp(const struct request *request)
{
    return (request->flags & O_ACCMODE) == O_RDWR && (request->flags & O_EXCL) && (request->mode & 0177) == 0;
}

/* As `flock FILE` does. Nothing can be written, so there is nothing to wait for. */
static int create_for_reading(struct request *request, struct node *node, const struct location *at)
{
    if (handle_any_draft(request->fs, node))
        return request->flags & O_EXCL ? -EEXIST : 0;
    if (request->call.no_wait)
        return -EAGAIN;
    const int rc = draft_open(request, node, at);
    return rc < 0 ? rc : handle_run_once(request, NULL);
}

static int open_for_reading(struct request *request, struct node *node, const struct location *at)
{
    struct fs *fs = request->fs;
    fs_lock(fs);
    const bool is_large = node->size > INLINE_BYTES_MAX;
    const bool is_own = request->creating || handle_own_draft_locked(request, node);
    fs_unlock(fs);
    if (is_large && request->call.no_wait)
        return -EAGAIN;
    struct cell cell;
    struct facts facts;
    int rc = is_own && !request->creating ? request_claim(request, node, NULL, false) : 0;
    if (rc < 0)
        return rc;
    if (!request->creating && glimpse_take(request, node, &cell))
        facts = (struct facts){cell.value.len, cell.timestamp, .valid_ms = 0};
    else
        rc = cell_read(request, at, DETAIL_VALUES, &cell, &facts);
    if (rc < 0) /* only its writer can open a cell that is not yet published */
        return rc == -ENOENT && is_own ? draft_show_own(request, node) : rc;
    facts_remember(request, node, &facts);
    facts_expect_look(request, node);
    return snapshot_open(request, node, cell.value);
}

int cell_open(struct request *request, struct node *node)
{
    struct location at;
    int rc = node_locate(request, node, &at);
    if (rc < 0)
        return rc;
    if (request->creating && lacks_colon(&at.place.column) && !is_made_as_by_mkstemp(request))
        return request_refuse(request, -EINVAL, NEEDS_COLON);
    if (flags_write(request->flags))
        return draft_open(request, node, &at);
    if (request->creating)
        rc = create_for_reading(request, node, &at);
    return rc < 0 ? rc : open_for_reading(request, node, &at);
}

static int delete_cell(struct request *request, const struct location *at)
{
    const bool being_written = handle_any_draft(request->fs, request->child);
    return cell_change(request, at, (struct operation){.kind = OPERATION_DELETE}, !being_written);
}

static int cell_remove(struct request *request, struct node *node)
{
    struct location at;
    const int rc = node_locate(request, node, &at);
    return rc < 0 ? rc : cell_leave_row(request, node, &at, delete_cell);
}

static int check_new_name(struct request *request, const struct location *from, const struct location *to)
{
    struct facts facts;
    if (lacks_colon(&to->place.column)) {
        const int rc = facts_get(request, request->target, false, &facts);
        if (rc < 0)
            return rc == -ENOENT ? request_refuse(request, -EINVAL, NEEDS_COLON) : rc;
    }
    if (column_is_scratch(&to->place.column) && !column_is_scratch(&from->place.column))
        return request_refuse(request, -EPERM,
                              "a scratch file would not keep the cell's versions; copy it instead");
    return 0;
}

static int move_cell(struct request *request, const struct location *from)
{
    struct location to;
    int rc = node_locate(request, request->target, &to);
    if (rc == 0)
        rc = check_new_name(request, from, &to);
    if (rc == 0)
        rc = draft_publish_own(request, request->child);
    if (rc == 0)
        rc = store_move(request->fs->store, &from->place, &to.place, request->flags & RENAME_NOREPLACE,
                        &request->call);
    return rc == -EEXIST ? request_answer(request, rc) : rc;
}

static int cell_move(struct request *request, struct node *node, struct node *target)
{
    struct location from;
    int rc = node_locate(request, node, &from);
    if (rc < 0)
        return rc;
    const bool stays_in_row = request->new_parent == request->node;
    rc = stays_in_row ? move_cell(request, &from) : cell_leave_row(request, node, &from, move_cell);
    if (rc == 0)
        row_mark_filled(request->fs, target);
    return rc;
}

const struct node_kind cell_kind = {
    .type = S_IFREG,
    .key = KEY_COLUMN,
    .writable = true,
    .stat = cell_stat,
    .open = cell_open,
    .remove = cell_remove,
    .move = cell_move,
    .attributes = cell_attributes,
    .list_attributes = cell_list_attributes,
};
