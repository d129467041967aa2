/* ROW/.versions/FAMILY:QUALIFIER/TIMESTAMP: each version as a file. The kernel keeps none of these names. */
#include "engine/base/text/number.h"
#include "fs/data/cells.h"
#include "fs/files/listing.h"
#include "fs/kinds/cell.h"
#include "fs/request/names.h"

static int version_remove(struct request *request, const struct location *at)
{
    request->call.origin = &request->fs->origin_busy;
    return cell_leave_row(request, at, version_delete);
}

static const struct node_kind version_kind = {
    .type = S_IFREG,
    .key = KEY_VERSION,
    .writable = true,
    .stat = cell_stat,
    .open = cell_open,
    .remove = version_remove,
};

static int history_stat(struct request *request, const struct location *at, struct attributes *attributes)
{
    const int rc = cell_stat(request, at, attributes);
    attributes->size = 0;
    attributes->valid_ms = 0;
    return rc;
}

static int history_child(struct request *request, struct node *parent UNUSED, struct slice name,
                         const struct node_kind **kind, struct buffer *key)
{
    int64_t timestamp;
    if (!version_parse(name, &timestamp))
        return request_refuse(request, -ENOENT, NOT_A_VERSION, SHOWN(name));
    *kind = &version_kind;
    buffer_add(key, name);
    return 0;
}

static int history_list(struct request *request, struct listing *listing)
{
    struct rows batch;
    const int rc = listing_scan(request, listing,
                                (struct selection){.versions = ALL_VERSIONS, .detail = DETAIL_SIZES}, &batch);
    for (size_t i = 0; rc > 0 && i < batch.count; i++) {
        for (size_t j = 0; j < batch.rows[i].count; j++) {
            buffer_clear(&listing->name);
            format_int64(&listing->name, batch.rows[i].cells[j].timestamp);
            listing_add(listing, buffer_slice(&listing->name), S_IFREG);
        }
    }
    return rc;
}

/* The directory that lists the versions of one cell. */
static const struct node_kind history_kind = {
    .type = S_IFDIR,
    .key = KEY_COLUMN,
    .stat = history_stat,
    .child = history_child,
    .list = history_list,
};

static int versions_child(struct request *request, struct node *parent, struct slice name,
                          const struct node_kind **kind, struct buffer *key)
{
    if (!name_is_cell(name))
        return request_refuse(request, -ENOENT, "a cell is named FAMILY:QUALIFIER");
    *kind = &history_kind;
    return name_to_key(request, parent, name, ESCAPE_QUALIFIER, key);
}

static int versions_list(struct request *request, struct listing *listing)
{
    return listing_add_columns(request, listing, false, S_IFDIR);
}

const struct node_kind versions_kind = {.type = S_IFDIR, .child = versions_child, .list = versions_list};
