#include "tools/servers/thrift/decode.h"

struct struct_decoder {
    struct wire_reader reader;
    struct arena *arena;
};

static void read_struct(struct struct_decoder *decoder, member_table members, uint8_t *object);

static void refuse_type(struct struct_decoder *decoder, const struct member *member)
{
    wire_fail(&decoder->reader, -EINVAL, "'%s' has the wrong Thrift type", member->name);
}

static struct thrift_list read_list(struct struct_decoder *decoder, const struct member *member)
{
    const struct shape *shape = member->shape;
    const size_t size = shape ? shape->size : sizeof(struct slice);
    enum wire_type item;
    const size_t count = wire_read_list(&decoder->reader, &item);
    if (count == 0)
        return (struct thrift_list){0};
    if (item != (shape ? WIRE_STRUCT : WIRE_BYTES)) {
        refuse_type(decoder, member);
        return (struct thrift_list){0};
    }
    uint8_t *items = arena_zeroed(decoder->arena, count, size);
    if (!items) {
        wire_fail(&decoder->reader, -ENOMEM, "out of memory");
        return (struct thrift_list){0};
    }
    for (size_t i = 0; i < count && decoder->reader.failure == 0; i++) {
        void *object = items + i * size;
        if (shape && shape->defaults)
            memcpy(object, shape->defaults, size);
        if (shape)
            read_struct(decoder, shape->members, object);
        else
            *(struct slice *)object = wire_read_bytes(&decoder->reader);
    }
    return (struct thrift_list){items, count};
}

static void read_member(struct struct_decoder *decoder, const struct member *member, void *place)
{
    switch (member->type) {
    case WIRE_BOOL:
        *(bool *)place = wire_read_bool(&decoder->reader);
        break;
    case WIRE_I32:
        *(int32_t *)place = wire_read_i32(&decoder->reader);
        break;
    case WIRE_I64:
        *(int64_t *)place = wire_read_i64(&decoder->reader);
        break;
    case WIRE_BYTES:
        *(struct slice *)place = wire_read_bytes(&decoder->reader);
        break;
    case WIRE_LIST:
        *(struct thrift_list *)place = read_list(decoder, member);
        break;
    default:
        read_struct(decoder, member->shape->members, place);
    }
}

static void read_struct(struct struct_decoder *decoder, member_table members, uint8_t *object)
{
    bool sent[SHAPE_ID_MAX + 1] = {0};
    for (struct wire_field field = {0}; wire_read_field(&decoder->reader, &field);) {
        const struct member *member = field.id >= 0 && field.id <= SHAPE_ID_MAX ? members[field.id] : NULL;
        if (!member) {
            wire_skip(&decoder->reader, field.type);
        } else if (field.type != member->type) {
            refuse_type(decoder, member);
        } else {
            read_member(decoder, member, object + member->offset);
            sent[field.id] = true;
        }
    }
    for (size_t id = 0; id <= SHAPE_ID_MAX; id++)
        if (members[id] && members[id]->required && !sent[id])
            wire_fail(&decoder->reader, -EINVAL, "'%s' is missing", members[id]->name);
}

int thrift_decode_struct(struct slice body, bool compact, member_table members, void *object,
                         struct arena *arena, struct error *err)
{
    struct struct_decoder decoder = {{.bytes = body, .limit = SIZE_MAX, .compact = compact, .err = err},
                                     arena};
    read_struct(&decoder, members, object);
    return decoder.reader.failure;
}
