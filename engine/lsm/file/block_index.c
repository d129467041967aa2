#include "engine/lsm/file/block_index.h"

void index_add_entry(struct buffer *content, const struct position *last, uint64_t offset, size_t size,
                     size_t bloom_size)
{
    add_string(content, last->row);
    add_varint(content, last->row_end ? 0 : last->qualifier.len + 1);
    if (!last->row_end)
        buffer_add(content, last->qualifier);
    add_varint(content, offset);
    add_varint(content, size);
    add_varint(content, bloom_size);
}

static struct position read_key(struct reader *in)
{
    struct position key = {.row = read_string(in)};
    const uint64_t qualifier_code = read_varint(in);
    key.row_end = qualifier_code == 0;
    if (!key.row_end)
        key.qualifier = read_bytes(in, qualifier_code - 1);
    return key;
}

struct position index_key(const struct index *index, uint32_t entry)
{
    struct reader in = reader_of(slice_tail(index->content, index->entries[entry].key_at));
    return read_key(&in);
}

static int position_compare(const struct position *a, const struct position *b)
{
    const int order = slice_compare(a->row, b->row);
    if (order != 0)
        return order;
    return a->row_end || b->row_end ? a->row_end - b->row_end : slice_compare(a->qualifier, b->qualifier);
}

static bool parse_entries(struct index *index, uint64_t file_size)
{
    struct reader in = reader_of(index->content);
    struct position before = {0};
    uint64_t end = 0;
    for (uint32_t i = 0; i < index->short_keys.count; i++) {
        struct index_entry *entry = &index->entries[i];
        *entry = (struct index_entry){.key_at = (uint32_t)(in.at - index->content.data)};
        const struct position key = read_key(&in);
        entry->offset = read_at_most(&in, file_size);
        entry->size = (uint32_t)read_at_most(&in, MIN(file_size - entry->offset, UINT32_MAX));
        entry->bloom_size =
            (uint32_t)read_at_most(&in, MIN(file_size - entry->offset - entry->size, UINT32_MAX));
        if (in.overrun || entry->offset < end || position_compare(&key, &before) < 0)
            return false;
        before = key;
        end = entry->offset + entry->size;
    }
    return index->short_keys.count > 0 && reader_left(&in) == 0;
}

/* Sets the index's pointers. After the entries lie their short keys, and then the content. */
static uint8_t *lay_out(struct index *index)
{
    index->short_keys.values = (uint32_t *)&index->entries[index->short_keys.count];
    uint8_t *content = (uint8_t *)&index->short_keys.values[index->short_keys.count];
    index->content.data = content;
    return content;
}

static void index_moved(struct cached *copy)
{
    struct index *index = (struct index *)copy;
    lay_out(index);
    index->short_keys.prefix.data = index_key(index, 0).row.data;
}

int index_load(const struct frame *frame, uint64_t file_size, const struct cache_place *place,
               struct index **out)
{
    const uint32_t count = frame->items;
    struct index *index = cache_allocate(
        place, sizeof *index + count * (sizeof(struct index_entry) + sizeof(uint32_t)) + frame->size,
        index_moved);
    if (!index)
        return -ENOMEM;
    index->short_keys.count = count;
    index->content.len = frame->size;
    uint8_t *content = lay_out(index);

    int rc = frame_expand(frame, content);
    if (rc == 0 && !parse_entries(index, file_size))
        rc = -EBADMSG;
    if (rc < 0) {
        cached_unref(&index->cached);
        return rc;
    }
    index->short_keys.prefix = shared_prefix(index_key(index, 0).row, index_key(index, count - 1).row);
    for (uint32_t i = 0; i < count; i++)
        index->short_keys.values[i] = short_key_of(index_key(index, i).row, index->short_keys.prefix.len);
    *out = index;
    return 0;
}

uint32_t index_search(const struct index *index, const struct position *target)
{
    struct span span = short_keys_narrow(&index->short_keys, target->row);
    while (span.low < span.high) {
        const uint32_t middle = span.low + (span.high - span.low) / 2;
        const struct position key = index_key(index, middle);
        if (position_compare(&key, target) < 0)
            span.low = middle + 1;
        else
            span.high = middle;
    }
    return span.low;
}

uint32_t index_search_offset(const struct index *index, uint64_t offset)
{
    struct span span = {0, index->short_keys.count - 1};
    while (span.low < span.high) {
        const uint32_t middle = span.low + (span.high - span.low) / 2;
        if (index->entries[middle].offset + index->entries[middle].size <= offset)
            span.low = middle + 1;
        else
            span.high = middle;
    }
    return span.low;
}
