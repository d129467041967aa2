#include "tools/servers/thrift/wire.h"

const enum wire_type wire_compact_types[] = {
    WIRE_STOP,   WIRE_BOOL,  WIRE_BOOL, WIRE_BYTE, WIRE_I16, WIRE_I32,    WIRE_I64,
    WIRE_DOUBLE, WIRE_BYTES, WIRE_LIST, WIRE_SET,  WIRE_MAP, WIRE_STRUCT,
};

static void fetch(struct wire_reader *reader, size_t len)
{
    if (len > reader->limit - reader->at)
        wire_fail(reader, -EFBIG, "the request is over the limit of %zu bytes", reader->limit);
    else if (!reader->source)
        wire_fail(reader, -EBADMSG, "the request ends in the middle of a value");
    else
        reader->failure = reader->source->fill(reader->source, &reader->bytes, reader->at + len, reader->err);
}

static inline struct slice take(struct wire_reader *reader, size_t len)
{
    if (reader->failure == 0 && len > MIN(reader->bytes.len, reader->limit) - reader->at)
        fetch(reader, len);
    if (reader->failure != 0)
        return slice_of("");
    reader->at += len;
    return slice_at(reader->bytes.data + reader->at - len, len);
}

static inline uint8_t read_byte(struct wire_reader *reader)
{
    return take(reader, 1).data[0]; /* After a failure this is the NUL of "". */
}

struct slice wire_read_raw(struct wire_reader *reader, size_t len)
{
    return take(reader, len);
}

uint64_t wire_read_fixed(struct wire_reader *reader, size_t width)
{
    const struct slice bytes = take(reader, width);
    uint64_t number = 0;
    for (size_t i = 0; i < bytes.len; i++)
        number = number << 8 | bytes.data[i];
    return number;
}

uint64_t wire_read_varint(struct wire_reader *reader)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const uint8_t byte = read_byte(reader);
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return reader->failure == 0 ? number : 0;
    }
    wire_fail(reader, -EBADMSG, "a number has more than 64 bits");
    return 0;
}

static uint64_t read_integer(struct wire_reader *reader, size_t width)
{
    if (!reader->compact)
        return wire_read_fixed(reader, width);
    const uint64_t zigzag = wire_read_varint(reader);
    return (zigzag >> 1) ^ (0 - (zigzag & 1));
}

int32_t wire_read_i32(struct wire_reader *reader)
{
    return (int32_t)read_integer(reader, 4);
}

int64_t wire_read_i64(struct wire_reader *reader)
{
    return (int64_t)read_integer(reader, 8);
}

bool wire_read_bool(struct wire_reader *reader)
{
    const uint8_t value = reader->field_bool != 0 ? reader->field_bool : read_byte(reader);
    reader->field_bool = 0;
    return value == 1;
}

static size_t read_size(struct wire_reader *reader)
{
    const uint64_t size = reader->compact ? wire_read_varint(reader) : wire_read_fixed(reader, 4);
    if (size <= INT32_MAX)
        return (size_t)size;
    wire_fail(reader, -EBADMSG, "a length is negative");
    return 0;
}

struct slice wire_read_bytes(struct wire_reader *reader)
{
    return take(reader, read_size(reader));
}

static enum wire_type compact_type(struct wire_reader *reader, unsigned code)
{
    if (code < COUNT_OF(wire_compact_types))
        return wire_compact_types[code];
    wire_fail(reader, -EBADMSG, "%u is not a type of the compact protocol", code);
    return WIRE_STOP;
}

bool wire_read_field(struct wire_reader *reader, struct wire_field *field)
{
    const uint8_t head = read_byte(reader);
    if (head == WIRE_STOP)
        return false;
    const int step = reader->compact ? head >> 4 : 0;
    field->id = (int16_t)(step != 0 ? field->id + step : (int16_t)read_integer(reader, 2));
    field->type = reader->compact ? compact_type(reader, head & 0xF) : (enum wire_type)head;
    if (reader->compact && field->type == WIRE_BOOL)
        reader->field_bool = head & 0xF;
    return reader->failure == 0;
}

/* Limits the number of items, since one byte on the wire can take a hundred bytes once it is decoded. */
static size_t count_items(struct wire_reader *reader, size_t count)
{
    reader->items += count;
    if (reader->items > WIRE_ITEMS_MAX)
        wire_fail(reader, -EFBIG, "the request is over the limit of %zu list items", WIRE_ITEMS_MAX);
    return reader->failure == 0 ? count : 0;
}

size_t wire_read_list(struct wire_reader *reader, enum wire_type *item)
{
    const uint8_t head = read_byte(reader);
    *item = reader->compact ? compact_type(reader, head & 0xF) : (enum wire_type)head;
    return count_items(reader, reader->compact && head >> 4 != 15 ? (size_t)(head >> 4) : read_size(reader));
}

static size_t read_map(struct wire_reader *reader, enum wire_type *key, enum wire_type *value)
{
    if (!reader->compact) {
        *key = (enum wire_type)read_byte(reader);
        *value = (enum wire_type)read_byte(reader);
        return count_items(reader, read_size(reader));
    }
    const size_t count = read_size(reader);
    const uint8_t types = count > 0 ? read_byte(reader) : 0;
    *key = compact_type(reader, types >> 4);
    *value = compact_type(reader, types & 0xF);
    return count_items(reader, count);
}

static void skip(struct wire_reader *reader, enum wire_type type, unsigned depth)
{
    enum wire_type key;
    enum wire_type item;
    if (depth > WIRE_DEPTH_MAX) {
        wire_fail(reader, -EFBIG, "the request nests deeper than the limit of %d", WIRE_DEPTH_MAX);
        return;
    }
    switch (type) {
    case WIRE_BOOL:
    case WIRE_BYTE:
        wire_read_bool(reader);
        break;
    case WIRE_I16:
    case WIRE_I32:
    case WIRE_I64:
        read_integer(reader, type == WIRE_I16 ? 2 : type == WIRE_I32 ? 4 : 8);
        break;
    case WIRE_DOUBLE:
        take(reader, 8);
        break;
    case WIRE_BYTES:
        wire_read_bytes(reader);
        break;
    case WIRE_STRUCT:
        for (struct wire_field field = {0}; wire_read_field(reader, &field);)
            skip(reader, field.type, depth + 1);
        break;
    case WIRE_SET:
    case WIRE_LIST:
        for (size_t left = wire_read_list(reader, &item); left > 0 && reader->failure == 0; left--)
            skip(reader, item, depth + 1);
        break;
    case WIRE_MAP:
        for (size_t left = read_map(reader, &key, &item); left > 0 && reader->failure == 0; left--) {
            skip(reader, key, depth + 1);
            skip(reader, item, depth + 1);
        }
        break;
    default:
        wire_fail(reader, -EBADMSG, "%u is not a type of value", (unsigned)type);
    }
}

void wire_skip(struct wire_reader *reader, enum wire_type type)
{
    skip(reader, type, 1);
}
