/* A table: a directory of rows. */
#include "engine/model/settings.h"
#include "fs/kinds/attributes.h"
#include "fs/listing.h"
#include "fs/names.h"

#define NEW_TABLE_FAMILY "cf"
#define NEW_TABLE_VERSIONS "3"

static const struct fixed_entry entries[] = {
    {".ctl", &ctl_kind},   {".schema", &schema_kind}, {".regions", &regions_kind},
    {".scan", &scan_kind}, {".import", &import_kind}, {NULL, NULL},
};

static int table_stat(struct request *request, struct node *node, struct facts *facts)
{
    struct location at;
    struct table_info info;
    int rc = node_locate(request, node, &at);
    if (rc == 0)
        rc = table_find(request, &at, &info);
    if (rc != 0)
        return rc;
    facts->valid_ms = store_catalog_valid_ms(request->fs->store);
    if (info.created_at != 0)
        facts->modified_at = info.created_at;
    return 0;
}

static int table_child(struct request *request, struct node *parent, struct slice name,
                       const struct node_kind **kind, struct buffer *key)
{
    *kind = fixed_entry_find(entries, name);
    if (*kind)
        return 0;
    *kind = &row_kind;
    return name_to_row(request, parent, name, key);
}

/* ---- Listing: the stored rows, merged with the empty ones ---- */

static int gather_empty_rows(struct request *request, struct listing *listing)
{
    const struct node *table = request->node;
    size_t count = 0;
    fs_lock(request->fs);
    struct slice *keys =
        table->held_children ? ARENA_NEW(&listing->arena, struct slice, table->held_children) : NULL;
    for (const struct node *row = table->children; keys && row && count < table->held_children;
         row = row->next)
        if (row->held)
            keys[count++] = arena_copy(&listing->arena, node_key_locked(row));
    fs_unlock(request->fs);
    if (count > 0)
        qsort(keys, count, sizeof(*keys), slice_order);
    listing->empty_rows = keys;
    listing->empty_row_count = count;
    return arena_check(&listing->arena, &request->call.error);
}

/* Lists those before `key`, or with NULL all. */
static void list_empty_rows(struct request *request, struct listing *listing, const struct slice *key)
{
    for (; listing->empty_row_count > 0; listing->empty_rows++, listing->empty_row_count--) {
        const int order = key ? slice_compare(*listing->empty_rows, *key) : -1;
        if (order > 0)
            break;
        if (order < 0)
            listing_add_key(request, listing, *listing->empty_rows, ESCAPE_ROW, S_IFDIR);
    }
}

static int table_list(struct request *request, struct listing *listing)
{
    struct rows batch = {0};
    int rc = listing->cursor || listing->next_row.len > 0 ? 0 : gather_empty_rows(request, listing);
    if (rc == 0)
        rc = listing_scan(request, listing, (struct selection){.scratch = true, .detail = DETAIL_FIRST},
                          &batch);
    for (size_t i = 0; rc > 0 && i < batch.count; i++) {
        list_empty_rows(request, listing, &batch.rows[i].key);
        listing_add_key(request, listing, batch.rows[i].key, ESCAPE_ROW, S_IFDIR);
    }
    if (rc == 0)
        list_empty_rows(request, listing, NULL);
    return rc;
}

/* ---- Making, removing, renaming ---- */

static int administer(struct request *request, struct node *node, struct admin admin)
{
    struct location at;
    const int rc = node_locate(request, node, &at);
    admin.table = at.place.table;
    return rc < 0 ? rc : store_administer(request->fs->store, &admin, &request->call);
}

static int table_make(struct request *request, struct node *node, struct facts *facts UNUSED)
{
    struct arena *arena = request_arena(request);
    struct error *err = &request->call.error;
    struct table_schema schema;
    struct family_schema *family;
    schema_init(&schema);
    int rc = schema_add_family(&schema, slice_of(NEW_TABLE_FAMILY), arena, &family, err);
    if (rc == 0)
        rc = family_set(family, slice_of("VERSIONS"), slice_of(NEW_TABLE_VERSIONS), arena, NULL, err);
    return rc < 0 ? rc
                  : administer(request, node, (struct admin){.verb = ADMIN_CREATE_TABLE, .schema = &schema});
}

static int check_no_empty_rows(struct request *request, const struct node *table)
{
    fs_lock(request->fs);
    const bool has_some = table->held_children > 0;
    fs_unlock(request->fs);
    return has_some ? request_refuse(request, -ENOTEMPTY, "the table still has an empty row") : 0;
}

static int table_remove(struct request *request, struct node *node)
{
    const int rc = check_no_empty_rows(request, node);
    return rc < 0 ? rc : administer(request, node, (struct admin){.verb = ADMIN_DROP_EMPTY_TABLE});
}

static int table_move(struct request *request, struct node *node, struct node *target)
{
    struct location to;
    int rc = check_no_empty_rows(request, target);
    if (rc == 0)
        rc = node_locate(request, target, &to);
    return rc < 0 ? rc
                  : administer(request, node,
                               (struct admin){.verb = ADMIN_RENAME_TABLE, .name = to.place.table});
}

const struct node_kind table_kind = {
    .type = S_IFDIR,
    .key = KEY_TABLE,
    .stat = table_stat,
    .child = table_child,
    .list = table_list,
    .make_directory = table_make,
    .remove = table_remove,
    .move = table_move,
    .attributes = table_attributes,
    .list_attributes = table_list_attributes,
};
