#include "engine/lsm/read/columns.h"

static void add_of_memstore(struct qualifier_set *set, struct memstore *memstore, struct key_range range)
{
    struct tree_key key = {.row = range.start};
    const struct tree_column *window[TREE_FANOUT];
    unsigned count;
    while (memstore && !set->incomplete && (count = memstore_read_from(memstore, &key, true, window)) > 0) {
        for (unsigned i = 0; i < count; i++) {
            key = tree_key_of(window[i]);
            if (!key_range_holds(range, key.row))
                return;
            if (key.rank == RANK_COLUMN)
                qualifier_set_add(set, key.qualifier);
        }
    }
}

static int add_of_runs(struct qualifier_set *set, const struct table *table, const struct family *family,
                       struct key_range range, struct error *err)
{
    const struct file *last = NULL;
    for (const struct region *region = table->regions; region < table->regions + table->region_count;
         region++) {
        for (const struct run *run = region->runs; run < region->runs + region->run_count; run++) {
            if (set->incomplete || run->family_id != family->id || run->file == last ||
                key_range_is_empty(key_range_intersect(range, run->range)))
                continue;
            last = run->file;
            const int rc = file_add_qualifiers(run->file, set, err);
            if (rc < 0)
                return rc;
        }
    }
    return 0;
}

int family_list_columns(const struct table *table, const struct family *family, struct key_range range,
                        struct arena *arena, struct buffer *columns, struct error *err)
{
    struct qualifier_set set = {0};
    const int rc = add_of_runs(&set, table, family, range, err);
    add_of_memstore(&set, family->active, range);
    add_of_memstore(&set, family->frozen, range);

    const struct slice name = arena_copy(arena, family->schema->name);
    struct reader in = reader_of(arena_copy(arena, buffer_slice(&set.strings)));
    while (reader_left(&in) > 0) {
        const struct column column = {name, read_string(&in), SCOPE_COLUMN};
        buffer_add(columns, slice_at(&column, sizeof column));
    }
    buffer_free(&set.strings);
    return rc < 0 ? rc : !set.incomplete;
}
