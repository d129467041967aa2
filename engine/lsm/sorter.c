#include "engine/lsm/sorter.h"

#include <stdlib.h>

#include "engine/lsm/rewrite.h"

/* Rows that come in order are passed on while they are still in the processor's cache. */
#define ORDERED_BYTES (256 * KIB)
#define MERGE_WIDTH 48
#define SPILL_BLOCK_BYTES (64 * KIB) /* at most, since a merge holds a block of each spill */
#define SMALL_SORT 32

/* A record is: string key | varint count | that many of: string qualifier | [varint timestamp | varint
 * expires] | string value. */
struct item {
    uint64_t head; /* eight bytes of its key, while it is sorted */
    size_t at;     /* in `records` */
};

struct spill {
    struct run run;
    unsigned merges; /* that its cells have been through */
};

struct sorter {
    struct file_pool *pool;
    struct family_schema rules;   /* hide nothing: a merge of spills only lets the later of two cells win */
    struct family_schema interim; /* for merged spills that are bound to be merged again: no filter */
    struct family_schema raw;     /* for fresh ones that are bound to be merged: no compression either */
    const struct family_schema *family;
    bool timestamped;
    int64_t now;
    int64_t expires;

    struct buffer records;
    struct buffer items;
    bool in_order;   /* the items are */
    size_t last_row; /* cells that came together under the last key */
    size_t widest_row;
    struct buffer entries; /* of the row being written */

    struct file_writer *writer; /* of the last spill, while more may follow on from it */
    bool needs_merge;
    struct buffer spills; /* oldest first */
    struct arena arena;
};

struct sorter *sorter_new(struct file_pool *pool, const struct family_schema *family, bool timestamped,
                          int64_t now, int64_t expires)
{
    struct sorter *sorter = malloc(sizeof *sorter);
    if (!sorter)
        return NULL;
    *sorter = (struct sorter){.pool = pool,
                              .rules = *family,
                              .family = family,
                              .timestamped = timestamped,
                              .now = now,
                              .expires = expires,
                              .in_order = true};
    sorter->interim = *family;
    sorter->interim.bloom = BLOOM_NONE;
    sorter->interim.block_bytes = MIN(family->block_bytes, SPILL_BLOCK_BYTES);
    sorter->raw = sorter->interim;
    sorter->raw.compression = COMPRESSION_NONE;
    sorter->rules.versions = ALL_VERSIONS;
    sorter->rules.min_versions = 0;
    sorter->rules.ttl_ms = NEVER;
    return sorter;
}

static void drop_spills(struct sorter *sorter, size_t first)
{
    for (size_t i = first; i < BUFFER_COUNT(&sorter->spills, struct spill); i++)
        file_unref(BUFFER_ITEMS(&sorter->spills, struct spill)[i].run.file);
    sorter->spills.len = first * sizeof(struct spill);
}

void sorter_free(struct sorter *sorter)
{
    if (!sorter)
        return;
    file_writer_free(sorter->writer);
    drop_spills(sorter, 0);
    buffer_free(&sorter->spills);
    buffer_free(&sorter->records);
    buffer_free(&sorter->items);
    buffer_free(&sorter->entries);
    arena_free(&sorter->arena);
    free(sorter);
}

size_t sorter_bytes(const struct sorter *sorter)
{
    /* Sorting takes a second array of items, and writing a row an entry for each of its cells. */
    return sorter->records.len + 2 * sorter->items.len + sorter->widest_row * sizeof(struct entry);
}

static struct reader record_at(const struct sorter *sorter, size_t at)
{
    return reader_of(slice_tail(buffer_slice(&sorter->records), at));
}

static struct slice key_of(const struct sorter *sorter, const struct item *item)
{
    struct reader in = record_at(sorter, item->at);
    return read_string(&in);
}

/* ---- Sorting. Equal keys keep their order of arrival. ---- */

static int item_order(const void *a, const void *b, void *sorter)
{
    const struct item *x = a;
    const struct item *y = b;
    const int order = slice_compare(key_of(sorter, x), key_of(sorter, y));
    return order != 0 ? order : (x->at > y->at) - (x->at < y->at);
}

static void sort_by_heads(struct item *items, struct item *spare, size_t count)
{
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing |= items[i].head ^ items[0].head;
    struct item *from = items;
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if ((differing >> shift & 0xFF) == 0)
            continue;
        size_t starts[257] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(from[i].head >> shift & 0xFF) + 1]++;
        for (size_t byte = 1; byte < 256; byte++)
            starts[byte] += starts[byte - 1];
        struct item *to = from == items ? spare : items;
        for (size_t i = 0; i < count; i++)
            to[starts[from[i].head >> shift & 0xFF]++] = from[i];
        from = to;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}

/* Sorts by the eight bytes after the prefix that all the keys share, and what those leave equal by comparing.
 */
static void sort_items(struct sorter *sorter, struct item *items, struct item *spare, size_t count)
{
    struct slice prefix = key_of(sorter, &items[0]);
    for (size_t i = 1; i < count && prefix.len > 0; i++)
        prefix = shared_prefix(prefix, key_of(sorter, &items[i]));
    for (size_t i = 0; i < count; i++) {
        const struct slice key = key_of(sorter, &items[i]);
        items[i].head = (uint64_t)head_of(key, prefix.len) << 32 | head_of(key, prefix.len + 4);
    }
    sort_by_heads(items, spare, count);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && items[end].head == items[first].head)
            end++;
        if (end - first > 1)
            qsort_r(items + first, end - first, sizeof *items, item_order, sorter);
    }
}

/* ---- Writing rows ---- */

static int compare_cells(const struct entry *x, const struct entry *y)
{
    const int order = slice_compare(x->qualifier, y->qualifier);
    return order != 0 ? order
                      : (x->version.timestamp < y->version.timestamp) -
                            (x->version.timestamp > y->version.timestamp);
}

/* Among equals the later comes first; records lie in their order of arrival. */
static int entry_order(const void *a, const void *b)
{
    const struct entry *x = a;
    const struct entry *y = b;
    const int order = compare_cells(x, y);
    return order != 0 ? order
                      : (x->qualifier.data < y->qualifier.data) - (x->qualifier.data > y->qualifier.data);
}

static void read_entries(struct sorter *sorter, const struct item *item)
{
    struct reader in = record_at(sorter, item->at);
    read_string(&in);
    const size_t count = read_varint(&in);
    struct entry *entries = buffer_push(&sorter->entries, count * sizeof *entries);
    for (size_t i = 0; entries && i < count; i++) {
        entries[i].kind = ENTRY_VERSION;
        entries[i].qualifier = read_string(&in);
        entries[i].version.timestamp = sorter->timestamped ? read_time(&in) : 0;
        entries[i].version.expires = sorter->timestamped ? read_time(&in) : sorter->expires;
        entries[i].version.value = read_string(&in);
    }
}

static void sort_entries(struct entry *entries, size_t count)
{
    if (count > SMALL_SORT) {
        qsort(entries, count, sizeof *entries, entry_order);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        for (size_t j = i; j > 0 && entry_order(&entries[j], &entries[j - 1]) < 0; j--) {
            const struct entry earlier = entries[j - 1];
            entries[j - 1] = entries[j];
            entries[j] = earlier;
        }
    }
}

static int write_entries(struct sorter *sorter, struct slice key, struct error *err)
{
    struct entry *entries = BUFFER_ITEMS(&sorter->entries, struct entry);
    const size_t count = BUFFER_COUNT(&sorter->entries, struct entry);
    int rc = buffer_check(&sorter->entries, err);
    sort_entries(entries, count);
    file_writer_begin_row(sorter->writer, key);
    for (size_t i = 0; rc == 0 && i < count; i++) {
        const bool same_column = i > 0 && slice_equal(entries[i].qualifier, entries[i - 1].qualifier);
        if (!same_column || entries[i].version.timestamp != entries[i - 1].version.timestamp)
            rc = file_writer_add(sorter->writer, &entries[i], same_column, NULL, err);
    }
    buffer_clear(&sorter->entries);
    return rc;
}

static int write_items(struct sorter *sorter, const struct item *items, size_t count, struct error *err)
{
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < count; i++) {
        if (i + 8 < count) {
            __builtin_prefetch(sorter->records.data + items[i + 8].at);
            __builtin_prefetch(sorter->records.data + items[i + 8].at + 64);
        }
        const struct slice key = key_of(sorter, &items[i]);
        read_entries(sorter, &items[i]);
        if (i + 1 == count || !slice_equal(key, key_of(sorter, &items[i + 1])))
            rc = write_entries(sorter, key, err);
    }
    return rc;
}

/* ---- Spills ---- */

static int open_writer(struct sorter *sorter, const struct family_schema *form, struct error *err)
{
    sorter->needs_merge = sorter->needs_merge || form != sorter->family;
    return file_writer_new(sorter->pool, form, sorter->now, sorter->family->versions, &sorter->writer, err);
}

static int close_writer(struct sorter *sorter, unsigned merges, bool durable, struct error *err)
{
    struct spill spill = {.merges = merges};
    const int rc = buffer_room(&sorter->spills, sizeof spill)
                       ? file_writer_finish(sorter->writer, durable, &sorter->arena, &spill.run, err)
                       : error_no_memory(err);
    if (rc == 0 && spill.run.file)
        buffer_add(&sorter->spills, slice_at(&spill, sizeof spill));
    file_writer_free(sorter->writer);
    sorter->writer = NULL;
    return rc;
}

/* Replaces the spills from `first` on by one. */
static int merge_spills(struct sorter *sorter, size_t first, bool is_final, struct call *call)
{
    const struct spill *spills = BUFFER_ITEMS(&sorter->spills, struct spill);
    const unsigned merges = spills[first].merges + 1;
    struct merge merge;
    merge_init(&merge, &sorter->rules, 0, false);
    int rc = open_writer(sorter, is_final ? sorter->family : &sorter->interim, &call->error);
    for (size_t i = BUFFER_COUNT(&sorter->spills, struct spill); rc == 0 && i-- > first;)
        if (!merge_add_file(&merge, spills[i].run.file, spills[i].run.range, (struct block_policy){0}))
            rc = error_no_memory(&call->error);
    if (rc == 0)
        rc = rewrite_merge(&merge, true, sorter->writer, call);
    merge_close(&merge);
    drop_spills(sorter, first);
    return rc < 0 ? rc : close_writer(sorter, merges, is_final, &call->error);
}

/* Keeps the number of spills, and so the memory of the last merge, logarithmic in the size of the load. */
static int end_spill(struct sorter *sorter, struct call *call)
{
    int rc = close_writer(sorter, 0, false, &call->error);
    while (rc == 0) {
        const struct spill *spills = BUFFER_ITEMS(&sorter->spills, struct spill);
        const size_t count = BUFFER_COUNT(&sorter->spills, struct spill);
        if (count < MERGE_WIDTH || spills[count - MERGE_WIDTH].merges != spills[count - 1].merges)
            break;
        rc = merge_spills(sorter, count - MERGE_WIDTH, false, call);
    }
    return rc;
}

static bool follows_on(const struct sorter *sorter)
{
    const struct slice first = key_of(sorter, BUFFER_ITEMS(&sorter->items, struct item));
    return !sorter->writer || slice_compare(first, file_writer_last_row(sorter->writer)) > 0;
}

static int spill(struct sorter *sorter, bool is_last, struct call *call)
{
    const size_t count = BUFFER_COUNT(&sorter->items, struct item);
    if (count == 0)
        return 0;
    if (!sorter->in_order) {
        struct item *spare = malloc(sorter->items.len);
        if (!spare)
            return error_no_memory(&call->error);
        sort_items(sorter, BUFFER_ITEMS(&sorter->items, struct item), spare, count);
        free(spare);
    }
    int rc = follows_on(sorter) ? 0 : end_spill(sorter, call);
    const bool may_be_final = sorter->spills.len == 0 && (is_last || sorter->in_order);
    if (rc == 0 && !sorter->writer)
        rc = open_writer(sorter, may_be_final ? sorter->family : &sorter->raw, &call->error);
    if (rc == 0)
        rc = write_items(sorter, BUFFER_ITEMS(&sorter->items, struct item), count, &call->error);

    sorter->in_order = true;
    sorter->records.len = sorter->items.len = sorter->last_row = sorter->widest_row = 0;
    if (sorter->records.capacity > 4 * ORDERED_BYTES) { /* another family may need the memory next */
        buffer_free(&sorter->records);
        buffer_free(&sorter->items);
        buffer_free(&sorter->entries);
    }
    return rc;
}

int sorter_spill(struct sorter *sorter, struct call *call)
{
    return spill(sorter, false, call);
}

static void add_record(struct sorter *sorter, struct slice key, const struct cell *cells, size_t count)
{
    size_t most = key.len + 2 * VARINT_BYTES_MAX;
    for (size_t i = 0; i < count; i++)
        most += cells[i].qualifier.len + cells[i].value.len + 4 * VARINT_BYTES_MAX;
    uint8_t *at = buffer_room(&sorter->records, most);
    struct item *item = at ? buffer_push(&sorter->items, sizeof *item) : NULL;
    if (!item)
        return;
    item->at = sorter->records.len;
    at = put_varint(put_string(at, key), count);
    for (size_t i = 0; i < count; i++) {
        at = put_string(at, cells[i].qualifier);
        if (sorter->timestamped)
            at = put_varint(put_varint(at, (uint64_t)cells[i].timestamp), (uint64_t)cells[i].expires);
        at = put_string(at, cells[i].value);
    }
    sorter->records.len = (size_t)(at - sorter->records.data);
}

int sorter_add(struct sorter *sorter, struct slice key, const struct cell *cells, size_t count,
               struct call *call)
{
    const size_t held = BUFFER_COUNT(&sorter->items, struct item);
    const int order =
        held == 0 ? 1
                  : slice_compare(key, key_of(sorter, &BUFFER_ITEMS(&sorter->items, struct item)[held - 1]));
    sorter->in_order = sorter->in_order && order >= 0;
    if (sorter->in_order && order > 0 && sorter->records.len >= ORDERED_BYTES && follows_on(sorter)) {
        const int rc = sorter_spill(sorter, call);
        if (rc < 0)
            return rc;
    }
    sorter->last_row = count + (order == 0 ? sorter->last_row : 0);
    sorter->widest_row = MAX(sorter->widest_row, sorter->last_row);
    add_record(sorter, key, cells, count);
    return sorter->records.failed ? error_no_memory(&call->error)
                                  : buffer_check(&sorter->items, &call->error);
}

int sorter_finish(struct sorter *sorter, struct run *run, struct call *call)
{
    *run = (struct run){0};
    int rc = spill(sorter, true, call);
    const bool single = !sorter->needs_merge;
    if (rc == 0 && sorter->writer)
        rc = close_writer(sorter, 0, single, &call->error);
    if (rc == 0 && !single)
        rc = merge_spills(sorter, 0, true, call);
    if (rc == 0 && sorter->spills.len > 0) {
        *run = BUFFER_ITEMS(&sorter->spills, struct spill)[0].run;
        sorter->spills.len = 0;
    }
    return rc;
}
