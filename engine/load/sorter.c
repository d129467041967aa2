#include "engine/load/sorter.h"

#include <stdlib.h>

#include "engine/base/pages.h"

#define SMALL_BLOCK_BYTES (64 * KIB)
#define SPILL_IO_BYTES (64 * KIB) /* The spill file is read in pieces of this size. */
#define MERGE_WIDTH 64
#define SHORTEST_SEPARATE_EXTENT 1024
#define PREFETCH_DISTANCE 8

struct sort_item {
    uint64_t key_bytes; /* These are the eight bytes of the key after the prefix that all keys share. */
    const uint8_t *packed;
};

/* An extent is a stretch of the spill file that holds rows in order. */
struct extent {
    uint64_t start;
    uint64_t end;
};

/* ---- Rows in memory ---- */

static bool add_block(struct sorter *sorter, size_t least_bytes)
{
    const size_t usual = sorter->block_bytes >= 2 * HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : SMALL_BLOCK_BYTES;
    const size_t size = MAX(usual, sizeof(struct row_block) + least_bytes);
    struct row_block *block = pages_new(NULL, size);
    if (!block)
        return false;
    *block = (struct row_block){.capacity = size - sizeof *block};
    *(sorter->last ? &sorter->last->next : &sorter->first) = block;
    sorter->last = block;
    sorter->block_bytes += size;
    return true;
}

int sorter_add(struct sorter *sorter, struct slice packed, struct error *err)
{
    if ((!sorter->last || sorter->last->capacity - sorter->last->len < packed.len) &&
        !add_block(sorter, packed.len))
        return error_no_memory(err);
    if (sorter->ordered_count == sorter->count) {
        const bool follows =
            !sorter->previous || packed_compare(sorter->packing, sorter->previous, packed.data) <= 0;
        sorter->ordered_count += follows;
        sorter->out_of_order |= !follows;
    }
    sorter->previous = sorter->last->data + sorter->last->len;
    slice_write(sorter->last->data + sorter->last->len, packed);
    sorter->last->len += packed.len;
    sorter->count++;
    return 0;
}

/* Returns how many of the first rows arrived in order, or 0 if they are too few to be worth an extent of
 * their own. */
static size_t presorted_count(const struct sorter *sorter)
{
    const size_t ordered = sorter->ordered_count;
    return ordered == sorter->count || ordered >= SHORTEST_SEPARATE_EXTENT ? ordered : 0;
}

size_t sorter_bytes(const struct sorter *sorter)
{
    const size_t items = sorter->ordered_count == sorter->count ? 0 : sorter->count;
    return sorter->block_bytes + 2 * items * sizeof(struct sort_item);
}

static void free_blocks(struct sorter *sorter)
{
    while (sorter->first) {
        struct row_block *block = sorter->first;
        sorter->first = block->next;
        pages_free(NULL, block, sizeof *block + block->capacity);
    }
    sorter->last = NULL;
    sorter->block_bytes = sorter->count = sorter->ordered_count = 0;
}

int sorter_drop_blocks(struct sorter *sorter, struct error *err)
{
    if (sorter->count > 0)
        buffer_set(&sorter->previous_copy, slice_at(sorter->previous, packed_size(sorter->previous)));
    sorter->previous = sorter->previous_copy.failed ? NULL : sorter->previous_copy.data;
    free_blocks(sorter);
    return buffer_check(&sorter->previous_copy, err);
}

void sorter_free(struct sorter *sorter)
{
    free_blocks(sorter);
    buffer_free(&sorter->previous_copy);
    buffer_free(&sorter->extents);
}

int row_block_visit(const struct row_block *block, packed_row_visitor *visit, void *context,
                    struct call *call)
{
    int rc = 0;
    for (size_t at = 0; rc == 0 && at < block->len; at += packed_size(block->data + at))
        rc = visit(context, block->data + at, call);
    return rc;
}

struct block_position {
    const struct row_block *block;
    size_t at;
};

static const uint8_t *take_row(struct block_position *position)
{
    if (position->at == position->block->len)
        *position = (struct block_position){position->block->next, 0};
    const uint8_t *packed = position->block->data + position->at;
    position->at += packed_size(packed);
    return packed;
}

/* ---- Sorting ---- */

static int item_order(const void *a, const void *b, void *packing)
{
    return packed_compare(packing, ((const struct sort_item *)a)->packed,
                          ((const struct sort_item *)b)->packed);
}

/* Radix-sorts the items by `key_bytes`, skipping byte positions that are equal in all items. */
static void sort_by_key_bytes(struct sort_item *items, struct sort_item *spare, size_t count)
{
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing |= items[i].key_bytes ^ items[0].key_bytes;
    struct sort_item *from = items;
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if ((differing >> shift & 0xFF) == 0)
            continue;
        size_t starts[257] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(from[i].key_bytes >> shift & 0xFF) + 1]++;
        for (size_t byte = 1; byte < 256; byte++)
            starts[byte] += starts[byte - 1];
        struct sort_item *to = from == items ? spare : items;
        for (size_t i = 0; i < count; i++)
            to[starts[from[i].key_bytes >> shift & 0xFF]++] = from[i];
        from = to;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}

static size_t shared_prefix_len(const struct sort_item *items, size_t count)
{
    struct slice prefix = packed_key(items[0].packed);
    for (size_t i = 1; i < count && prefix.len > 0; i++)
        while (!slice_starts_with(packed_key(items[i].packed), prefix))
            prefix.len--;
    return prefix.len;
}

/* Sorts by the eight bytes after the prefix that all keys share, and then compares the rows that tie. */
static void sort_items(struct packing *packing, struct sort_item *items, struct sort_item *spare,
                       size_t count)
{
    const size_t prefix_len = shared_prefix_len(items, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t key_bytes = 0;
        slice_write((uint8_t *)&key_bytes,
                    slice_head(slice_tail(packed_key(items[i].packed), prefix_len), sizeof key_bytes));
        items[i].key_bytes = be64toh(key_bytes);
    }
    sort_by_key_bytes(items, spare, count);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && items[end].key_bytes == items[first].key_bytes)
            end++;
        if (end - first > 1)
            qsort_r(items + first, end - first, sizeof *items, item_order, packing);
    }
}

/* Visits, in order, the `count` rows in memory that follow `*position`. */
static int visit_sorted(struct sorter *sorter, struct block_position *position, size_t count,
                        packed_row_visitor *visit, void *context, struct call *call)
{
    struct sort_item *items = malloc(2 * count * sizeof *items);
    if (!items)
        return error_no_memory(&call->error);
    for (size_t i = 0; i < count; i++)
        items[i].packed = take_row(position);
    sort_items(sorter->packing, items, items + count, count);
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < count; i++) {
        if (i + PREFETCH_DISTANCE < count) {
            __builtin_prefetch(items[i + PREFETCH_DISTANCE].packed);
            __builtin_prefetch(items[i + PREFETCH_DISTANCE].packed + 64);
        }
        rc = visit(context, items[i].packed, call);
    }
    free(items);
    return rc;
}

/* ---- Writing extents ---- */

struct extent_writer {
    struct sorter *sorter;
    uint64_t start;
    struct buffer unwritten;
};

static struct extent_writer begin_extent(struct sorter *sorter)
{
    return (struct extent_writer){.sorter = sorter, .start = sorter->packing->spill_bytes};
}

static int write_unwritten(struct extent_writer *writer, struct call *call)
{
    int rc = call_check_cancelled(call);
    if (rc == 0)
        rc = buffer_check(&writer->unwritten, &call->error);
    if (rc == 0 && writer->unwritten.len > 0)
        rc = packing_spill(writer->sorter->packing, buffer_slice(&writer->unwritten), &call->error);
    buffer_clear(&writer->unwritten);
    return rc;
}

static int write_row(void *context, const uint8_t *packed, struct call *call)
{
    struct extent_writer *writer = context;
    buffer_add(&writer->unwritten, slice_at(packed, packed_size(packed)));
    return writer->unwritten.len >= 4 * SPILL_IO_BYTES ? write_unwritten(writer, call) : 0;
}

/* Finishes the extent unless `rc` is a failure, and frees the writer in either case. */
static int end_extent(struct extent_writer *writer, int rc, struct call *call)
{
    if (rc == 0)
        rc = write_unwritten(writer, call);
    buffer_free(&writer->unwritten);
    const struct extent extent = {writer->start, writer->sorter->packing->spill_bytes};
    if (extent.end > extent.start)
        buffer_add(&writer->sorter->extents, slice_at(&extent, sizeof extent));
    return rc < 0 ? rc : buffer_check(&writer->sorter->extents, &call->error);
}

int sorter_spill(struct sorter *sorter, struct call *call)
{
    struct block_position position = {sorter->first, 0};
    const size_t presorted = presorted_count(sorter);
    struct extent_writer writer = begin_extent(sorter);
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < presorted; i++)
        rc = write_row(&writer, take_row(&position), call);
    rc = end_extent(&writer, rc, call);
    if (rc < 0 || presorted == sorter->count)
        return rc;
    writer = begin_extent(sorter);
    rc = visit_sorted(sorter, &position, sorter->count - presorted, write_row, &writer, call);
    return end_extent(&writer, rc, call);
}

/* ---- Merging extents ---- */

struct extent_reader {
    struct extent unread;
    struct buffer bytes;
    size_t at; /* The current row begins at this offset in `bytes`. */
};

static const uint8_t *present_row(const struct extent_reader *reader)
{
    return reader->bytes.data + reader->at;
}

/* Reads until the current row is whole. Returns 1, or 0 at the end of the extent. */
static int fill_reader(const struct packing *packing, struct extent_reader *reader, struct error *err)
{
    for (;;) {
        const size_t held = reader->bytes.len - reader->at;
        if (held >= PACKED_HEAD_BYTES && held >= packed_size(present_row(reader)))
            return 1;
        const size_t len = MIN(SPILL_IO_BYTES, reader->unread.end - reader->unread.start);
        if (len == 0)
            return 0;
        buffer_consume(&reader->bytes, reader->at);
        reader->at = 0;
        void *room = buffer_push(&reader->bytes, len);
        const int rc =
            room ? packing->writer->ops->read_spill(packing->writer, reader->unread.start, room, len, err)
                 : error_no_memory(err);
        if (rc < 0)
            return rc;
        reader->unread.start += len;
    }
}

static bool precedes(const struct packing *packing, const struct extent_reader *a,
                     const struct extent_reader *b)
{
    return packed_compare(packing, present_row(a), present_row(b)) < 0;
}

static void sift_down(const struct packing *packing, struct extent_reader **heap, size_t count, size_t index)
{
    for (size_t child = 2 * index + 1; child < count; index = child, child = 2 * index + 1) {
        child += child + 1 < count && precedes(packing, heap[child + 1], heap[child]);
        if (!precedes(packing, heap[child], heap[index]))
            return;
        struct extent_reader *parent = heap[index];
        heap[index] = heap[child];
        heap[child] = parent;
    }
}

/* Visits the rows of the first `count` extents in order, and takes those extents off the list. `count` is at
 * most MERGE_WIDTH. */
static int merge_extents(struct sorter *sorter, size_t count, packed_row_visitor *visit, void *context,
                         struct call *call)
{
    const struct packing *packing = sorter->packing;
    struct extent_reader readers[MERGE_WIDTH] = {0};
    struct extent_reader *heap[MERGE_WIDTH];
    int rc = 0;
    for (size_t i = count; rc >= 0 && i-- > 0;) {
        readers[i].unread = BUFFER_ITEMS(&sorter->extents, struct extent)[i];
        heap[i] = &readers[i];
        rc = fill_reader(packing, heap[i], &call->error);
        if (rc >= 0)
            sift_down(packing, heap, count, i);
    }
    for (size_t left = count; rc >= 0 && left > 0;) {
        rc = visit(context, present_row(heap[0]), call);
        heap[0]->at += packed_size(present_row(heap[0]));
        if (rc == 0)
            rc = fill_reader(packing, heap[0], &call->error);
        if (rc == 0)
            heap[0] = heap[--left];
        if (rc >= 0)
            sift_down(packing, heap, left, 0);
    }
    for (size_t i = 0; i < count; i++)
        buffer_free(&readers[i].bytes);
    buffer_consume(&sorter->extents, count * sizeof(struct extent));
    return MIN(rc, 0);
}

static int visit_held(struct sorter *sorter, packed_row_visitor *visit, void *context, struct call *call)
{
    if (sorter->ordered_count < sorter->count)
        return visit_sorted(sorter, &(struct block_position){sorter->first, 0}, sorter->count, visit, context,
                            call);
    int rc = 0;
    for (const struct row_block *block = sorter->first; rc == 0 && block; block = block->next)
        rc = row_block_visit(block, visit, context, call);
    return rc;
}

int sorter_visit(struct sorter *sorter, packed_row_visitor *visit, void *context, struct call *call)
{
    if (!sorter_has_spilled(sorter))
        return visit_held(sorter, visit, context, call);
    int rc = sorter_spill(sorter, call);
    free_blocks(sorter);
    for (size_t count; rc == 0 && (count = BUFFER_COUNT(&sorter->extents, struct extent)) > MERGE_WIDTH;) {
        struct extent_writer writer = begin_extent(sorter);
        rc = merge_extents(sorter, MIN(count - MERGE_WIDTH + 1, MERGE_WIDTH), write_row, &writer, call);
        rc = end_extent(&writer, rc, call);
    }
    return rc < 0
               ? rc
               : merge_extents(sorter, BUFFER_COUNT(&sorter->extents, struct extent), visit, context, call);
}
