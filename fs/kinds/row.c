/* A row: a directory of cells and scratch files. One without either exists only while its node is held. */
#include "fs/kinds/attributes.h"
#include "fs/listing.h"
#include "fs/names.h"

static const struct fixed_entry entries[] = {
    {".json", &json_kind}, {".versions", &versions_kind}, {NULL, NULL}};

/* An empty row may get a cell at any moment, and then lasts only as long as that does. */
static int stat_empty_row(struct request *request, const struct location *at, struct table_info *info,
                          struct facts *facts)
{
    const int rc = table_find(request, at, info);
    if (rc < 0)
        return rc;
    facts->valid_ms = info->valid_ms;
    for (size_t i = 0; i < info->schema.family_count; i++)
        facts->valid_ms = MIN(facts->valid_ms, info->schema.families[i].ttl_ms);
    return 0;
}

static int row_stat(struct request *request, struct node *node, struct facts *facts)
{
    struct location at;
    struct table_info info;
    int rc = node_locate(request, node, &at);
    if (rc < 0)
        return rc;
    /* A hold begins before the last cell goes, and ends after the first has come. */
    if (!node_is_held(request->fs, node)) {
        rc = row_has_cells(request, &at.place, &facts->valid_ms);
        if (rc != 0)
            return rc;
        if (!node_is_held(request->fs, node))
            return -ENOENT;
    }
    return stat_empty_row(request, &at, &info, facts);
}

static int row_child(struct request *request, struct node *parent, struct slice name,
                     const struct node_kind **kind, struct buffer *key)
{
    *kind = fixed_entry_find(entries, name);
    if (*kind)
        return 0;
    *kind = &cell_kind;
    if (name_is_cell(name))
        return name_to_column(request, parent, name, key);
    column_format(key, slice_of(SCRATCH_FAMILY), name);
    return 0;
}

static int row_list(struct request *request, struct listing *listing)
{
    return listing_add_columns(request, listing, true, S_IFREG);
}

static int row_make(struct request *request, struct node *node, struct facts *facts)
{
    struct location at;
    struct table_info info;
    int rc = node_locate(request, node, &at);
    if (rc == 0)
        rc = stat_empty_row(request, &at, &info, facts);
    if (rc != 0)
        return rc;
    if (!info.enabled)
        return request_refuse(request, -EBUSY, "the table is disabled");
    if (info.schema.read_only)
        return request_refuse(request, -EROFS, "the table is READONLY");
    if (info.created_at != 0)
        facts->modified_at = info.created_at;
    return node_set_held(request->fs, node, true) ? -EEXIST : 0;
}

static int row_remove(struct request *request, struct node *node)
{
    struct location at;
    int64_t valid_ms;
    int rc = node_locate(request, node, &at);
    if (rc == 0)
        rc = row_has_cells(request, &at.place, &valid_ms);
    return rc > 0 ? request_refuse(request, -ENOTEMPTY, "the row is not empty") : rc;
}

static int row_move(struct request *request, struct node *node, struct node *target)
{
    struct location from;
    struct location to;
    int64_t valid_ms;
    int rc = node_locate(request, node, &from);
    if (rc == 0)
        rc = node_locate(request, target, &to);
    if (rc != 0)
        return rc;
    if (node_is_held(request->fs, node)) {
        rc = row_has_cells(request, &from.place, &valid_ms);
        if (rc <= 0)
            return rc < 0 ? rc : row_remove(request, target);
    }
    return store_move(request->fs->store, &from.place, &to.place, false, &request->call);
}

const struct node_kind row_kind = {
    .type = S_IFDIR,
    .key = KEY_ROW,
    .stat = row_stat,
    .child = row_child,
    .list = row_list,
    .make_directory = row_make,
    .remove = row_remove,
    .move = row_move,
    .attributes = row_attributes,
};
