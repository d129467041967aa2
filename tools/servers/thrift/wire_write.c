#include <assert.h>

#include "tools/servers/thrift/wire.h"

#define VARINT_BYTES_MAX 10

static uint8_t compact_code(enum wire_type type)
{
    uint8_t code = COUNT_OF(wire_compact_types) - 1;
    while (code > 0 && wire_compact_types[code] != type)
        code--;
    return code;
}

static uint8_t *put_fixed(uint8_t *to, uint64_t number, size_t width)
{
    while (width-- > 0)
        *to++ = (uint8_t)(number >> 8 * width);
    return to;
}

static uint8_t *put_varint(uint8_t *to, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *to++ = (uint8_t)(number | 0x80);
    *to++ = (uint8_t)number;
    return to;
}

void wire_write_fixed(struct wire_writer *writer, uint64_t number, size_t width)
{
    uint8_t *room = buffer_push(writer->out, width);
    if (room)
        put_fixed(room, number, width);
}

void wire_write_varint(struct wire_writer *writer, uint64_t number)
{
    uint8_t *room = buffer_reserve(writer->out, VARINT_BYTES_MAX);
    if (room)
        writer->out->len += (size_t)(put_varint(room, number) - room);
}

static void write_integer(struct wire_writer *writer, int64_t number, size_t width)
{
    if (writer->compact)
        wire_write_varint(writer, (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0));
    else
        wire_write_fixed(writer, (uint64_t)number, width);
}

static uint8_t bool_code(const struct wire_writer *writer, bool value)
{
    return value ? 1 : writer->compact ? 2 : 0;
}

void wire_write_bool(struct wire_writer *writer, bool value)
{
    buffer_add_byte(writer->out, bool_code(writer, value));
}

void wire_write_length(struct wire_writer *writer, size_t len)
{
    if (writer->compact)
        wire_write_varint(writer, len);
    else
        wire_write_fixed(writer, len, 4);
}

void wire_write_bytes(struct wire_writer *writer, struct slice bytes)
{
    wire_write_length(writer, bytes.len);
    buffer_add(writer->out, bytes);
}

void wire_begin_struct(struct wire_writer *writer)
{
    assert(writer->depth < COUNT_OF(writer->last_ids));
    writer->last_ids[writer->depth++] = 0;
}

void wire_end_struct(struct wire_writer *writer)
{
    writer->depth--;
    buffer_add_byte(writer->out, WIRE_STOP);
}

static void write_compact_field(struct wire_writer *writer, int id, uint8_t code)
{
    int *last = &writer->last_ids[writer->depth - 1];
    const int step = id > *last && id - *last <= 15 ? id - *last : 0;
    *last = id;
    buffer_add_byte(writer->out, (uint8_t)(step << 4 | code));
    if (step == 0)
        write_integer(writer, id, 2);
}

void wire_field(struct wire_writer *writer, int id, enum wire_type type)
{
    if (writer->compact)
        write_compact_field(writer, id, compact_code(type));
    else
        wire_write_fixed(writer, (uint64_t)type << 16 | (uint16_t)id, 3);
}

void wire_bool_field(struct wire_writer *writer, int id, bool value)
{
    if (writer->compact) {
        write_compact_field(writer, id, bool_code(writer, value));
        return;
    }
    wire_field(writer, id, WIRE_BOOL);
    wire_write_bool(writer, value);
}

void wire_i32_field(struct wire_writer *writer, int id, int32_t number)
{
    wire_field(writer, id, WIRE_I32);
    write_integer(writer, number, 4);
}

void wire_i64_field(struct wire_writer *writer, int id, int64_t number)
{
    wire_field(writer, id, WIRE_I64);
    write_integer(writer, number, 8);
}

void wire_bytes_field(struct wire_writer *writer, int id, struct slice bytes)
{
    wire_field(writer, id, WIRE_BYTES);
    wire_write_bytes(writer, bytes);
}

/* Encodes a collection's types and count. Returns their length, which never shrinks as the count grows. */
static size_t encode_head(const struct wire_writer *writer, const struct wire_collection *collection,
                          uint8_t *head)
{
    const size_t count = collection->count;
    uint8_t *end = head;
    if (!writer->compact) {
        if (collection->type == WIRE_MAP)
            *end++ = WIRE_BYTES;
        *end++ = (uint8_t)collection->item;
        end = put_fixed(end, count, 4);
    } else if (collection->type == WIRE_MAP) {
        end = put_varint(end, count);
        if (count > 0)
            *end++ = (uint8_t)(compact_code(WIRE_BYTES) << 4 | compact_code(collection->item));
    } else {
        *end++ = (uint8_t)(MIN(count, 15) << 4 | compact_code(collection->item));
        if (count >= 15)
            end = put_varint(end, count);
    }
    return (size_t)(end - head);
}

static size_t empty_head_len(const struct wire_writer *writer, enum wire_type type)
{
    return writer->compact ? 1 : type == WIRE_MAP ? 6 : 5;
}

struct wire_collection wire_begin_collection(struct wire_writer *writer, int id, enum wire_type type,
                                             enum wire_type item)
{
    wire_field(writer, id, type);
    const struct wire_collection collection = {.type = type, .item = item, .start = writer->out->len};
    buffer_push(writer->out, empty_head_len(writer, type));
    return collection;
}

void wire_end_collection(struct wire_writer *writer, const struct wire_collection *collection)
{
    struct buffer *out = writer->out;
    uint8_t head[1 + VARINT_BYTES_MAX];
    const size_t len = encode_head(writer, collection, head);
    const size_t reserved = empty_head_len(writer, collection->type);
    if (!buffer_push(out, len - reserved))
        return;
    uint8_t *start = out->data + collection->start;
    if (len > reserved)
        memmove(start + len, start + reserved, out->len - collection->start - len);
    memcpy(start, head, len);
}
