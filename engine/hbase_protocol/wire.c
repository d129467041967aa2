#include "engine/hbase_protocol/wire.h"

#include "engine/model/names.h"

#define TAG_GRANTS 1
#define TAG_LABEL 2
#define TAG_TTL 8      /* i64 milliseconds from the timestamp */
#define TAG_LINEAGE 99 /* HBase leaves the types from 64 on to its users */
#define TAG_HEAD_BYTES 3
#define KEY_FIXED_BYTES 12

static bool take(struct slice *in, size_t len, struct slice *bytes)
{
    if (in->len < len)
        return false;
    *bytes = slice_at(in->data, len);
    *in = slice_tail(*in, len);
    return true;
}

/* Bytes behind their length, which is `width` bytes wide. */
static inline bool take_counted(struct slice *in, size_t width, struct slice *bytes)
{
    if (in->len < width)
        return false;
    const size_t len = wire_number(in->data, width);
    if (in->len - width < len)
        return false;
    *bytes = slice_at(in->data + width, len);
    *in = slice_tail(*in, width + len);
    return true;
}

bool wire_take_framed(struct slice *in, struct slice *bytes)
{
    return take_counted(in, FRAME_PREFIX_BYTES, bytes);
}

void wire_add_framed(struct buffer *out, struct slice bytes)
{
    uint8_t *room = buffer_push(out, FRAME_PREFIX_BYTES + bytes.len);
    if (room)
        slice_write(wire_put_number(room, bytes.len, FRAME_PREFIX_BYTES), bytes);
}

/* ---- Messages ---- */

struct slice wire_pack(const ProtobufCMessage *message, struct arena *arena)
{
    uint8_t *room = arena_alloc(arena, protobuf_c_message_get_packed_size(message));
    return room ? slice_at(room, protobuf_c_message_pack(message, room)) : slice_of("");
}

static void *allocate(void *arena, size_t size)
{
    return arena_alloc(arena, size);
}

static void keep(UNUSED void *arena, UNUSED void *pointer)
{
}

static int damaged(const char *what, struct error *err)
{
    return error_set(err, -EBADMSG, "the cluster sent a damaged %s", what);
}

int wire_unpack(const ProtobufCMessageDescriptor *type, struct slice bytes, struct arena *arena,
                void **message, struct error *err)
{
    ProtobufCAllocator allocator = {allocate, keep, arena};
    *message = protobuf_c_message_unpack(type, &allocator, bytes.len, bytes.data);
    if (*message)
        return 0;
    return arena->failed ? error_no_memory(err) : damaged(type->short_name, err);
}

int wire_unpack_stored(const ProtobufCMessageDescriptor *type, struct slice bytes, struct arena *arena,
                       void **message, struct error *err)
{
    struct slice skipped;
    /* In a znode, its writer's name may come first. */
    if (bytes.len > 0 && bytes.data[0] == 0xFF) {
        bytes = slice_tail(bytes, 1);
        wire_take_framed(&bytes, &skipped);
    }
    if (!take(&bytes, 4, &skipped) || !slice_is(skipped, "PBUF"))
        return damaged(type->short_name, err);
    return wire_unpack(type, bytes, arena, message, err);
}

Pb__TableName wire_table_name(const char *table)
{
    return (Pb__TableName){MESSAGE(table_name), .space = wire_bytes(table_namespace(table)),
                           .name = wire_bytes(slice_of(table_base_name(table)))};
}

Pb__Pair **wire_pairs(const struct settings *settings, struct arena *arena)
{
    Pb__Pair *pairs = ARENA_NEW(arena, Pb__Pair, settings->count);
    Pb__Pair **pointers = ARENA_NEW(arena, Pb__Pair *, settings->count);
    for (size_t i = 0; !arena->failed && i < settings->count; i++) {
        pairs[i] = (Pb__Pair){MESSAGE(pair), .name = wire_bytes(slice_of(settings->items[i].name)),
                              .has_value = true, .value = wire_bytes(slice_of(settings->items[i].value))};
        pointers[i] = &pairs[i];
    }
    return pointers;
}

/* ---- Frames ---- */

static void add_message(struct buffer *out, const ProtobufCMessage *message, size_t size)
{
    uint8_t *room = buffer_push(out, size);
    if (room)
        protobuf_c_message_pack(message, room);
}

static void add_delimited(struct buffer *out, const ProtobufCMessage *message)
{
    const size_t size = protobuf_c_message_get_packed_size(message);
    size_t rest = size;
    for (; rest >= 0x80; rest >>= 7)
        buffer_add_byte(out, (uint8_t)(rest | 0x80));
    buffer_add_byte(out, (uint8_t)rest);
    add_message(out, message, size);
}

static bool take_delimited(struct slice *in, struct slice *bytes)
{
    size_t len = 0;
    struct slice byte;
    for (unsigned shift = 0; shift < 35 && take(in, 1, &byte); shift += 7) {
        len |= (size_t)(byte.data[0] & 0x7F) << shift;
        if (byte.data[0] < 0x80)
            return take(in, len, bytes);
    }
    return false;
}

/* Fills in the length of the frame that was begun at `start`, and of which `pending` bytes are to come. */
static void end_frame(struct buffer *out, size_t start, size_t pending)
{
    if (!out->failed)
        wire_put_number(out->data + start, out->len - start - FRAME_PREFIX_BYTES + pending,
                        FRAME_PREFIX_BYTES);
}

void wire_add_greeting(struct buffer *out, enum service service, const char *user)
{
    static char *const services[] = {
        [SERVICE_CLIENT] = "ClientService",
        [SERVICE_ADMIN] = "AdminService",
        [SERVICE_MASTER] = "MasterService",
        [SERVICE_REGISTRY] = "ClientMetaService",
    };
    /* A server picks the form of its replies by the client's version. */
    Pb__Version version = {MESSAGE(version), .version = "2.4.0", .url = "cellfs", .revision = CELLFS_VERSION,
                           .user = "",       .date = "",         .checksum = "",  .major = 2,
                           .minor = 4};
    Pb__User who = {MESSAGE(user), .name = (char *)user};
    const Pb__ConnectionHeader header = {
        MESSAGE(connection_header), .user = user ? &who : NULL, .service = services[service],
        .codec = "org.apache.hadoop.hbase.codec.KeyValueCodecWithTags", .version = &version};
    const size_t start = out->len;
    buffer_push(out, FRAME_PREFIX_BYTES);
    add_message(out, &header.base, protobuf_c_message_get_packed_size(&header.base));
    end_frame(out, start, 0);
}

void wire_add_request(struct buffer *out, uint32_t id, uint32_t timeout_ms, const struct request *request)
{
    Pb__CellBlock cells = {MESSAGE(cell_block), .has_length = true, .length = (uint32_t)request->cells.len};
    const Pb__RequestHeader header = {MESSAGE(request_header),
                                      .id = id,
                                      .method = (char *)request->method,
                                      .has_parameter = true,
                                      .cells = request->cells.len > 0 ? &cells : NULL,
                                      .timeout_ms = timeout_ms};
    const size_t start = out->len;
    buffer_push(out, FRAME_PREFIX_BYTES);
    add_delimited(out, &header.base);
    add_delimited(out, request->message);
    end_frame(out, start, request->cells.len);
}

int wire_reply_header(struct slice *frame, struct arena *arena, Pb__ReplyHeader **header, struct error *err)
{
    struct slice bytes;
    if (!take_delimited(frame, &bytes))
        return damaged("reply", err);
    void *message = NULL;
    const int rc = wire_unpack(TYPE_OF(reply_header), bytes, arena, &message, err);
    *header = message;
    return rc;
}

int wire_reply(struct slice frame, const ProtobufCMessageDescriptor *type, struct arena *arena,
               struct reply *out, struct error *err)
{
    Pb__ReplyHeader *header;
    const int rc = wire_reply_header(&frame, arena, &header, err);
    if (rc < 0)
        return rc;
    *out = (struct reply){.exception = header->exception};
    if (header->exception)
        return 0;
    struct slice bytes;
    if (!take_delimited(&frame, &bytes) || frame.len != (header->cells ? header->cells->length : 0))
        return damaged("reply", err);
    out->cells = frame;
    return wire_unpack(type, bytes, arena, &out->message, err);
}

/* ---- Cell blocks ---- */

static uint8_t *put_tag_head(uint8_t *to, uint8_t type, size_t len)
{
    return wire_put_number(wire_put_number(to, len + 1, 2), type, 1);
}

void key_value_add(struct buffer *block, const struct key_value *pair)
{
    const struct cell *cell = &pair->cell;
    const size_t key_len = KEY_FIXED_BYTES + pair->row.len + cell->family.len + cell->qualifier.len;
    const size_t tags_len = (cell->expires != NEVER ? TAG_HEAD_BYTES + 8 : 0) +
                            (pair->lineage.len > 0 ? TAG_HEAD_BYTES + pair->lineage.len : 0);
    const size_t len = 8 + key_len + cell->value.len + (tags_len > 0 ? 2 + tags_len : 0);
    uint8_t *to = buffer_push(block, 4 + len);
    if (!to)
        return;
    to = wire_put_number(to, len, 4);
    to = wire_put_number(to, key_len, 4);
    to = wire_put_number(to, cell->value.len, 4);
    to = slice_write(wire_put_number(to, pair->row.len, 2), pair->row);
    to = slice_write(wire_put_number(to, cell->family.len, 1), cell->family);
    to = slice_write(to, cell->qualifier);
    to = wire_put_number(to, (uint64_t)cell->timestamp, 8);
    to = slice_write(wire_put_number(to, pair->type, 1), cell->value);
    if (tags_len > 0)
        to = wire_put_number(to, tags_len, 2);
    if (cell->expires != NEVER)
        to = wire_put_number(put_tag_head(to, TAG_TTL, 8), (uint64_t)(cell->expires - cell->timestamp), 8);
    if (pair->lineage.len > 0)
        slice_write(put_tag_head(to, TAG_LINEAGE, pair->lineage.len), pair->lineage);
}

static bool take_tags(struct slice rest, struct key_value *out)
{
    struct slice tags;
    if (!take_counted(&rest, 2, &tags) || rest.len > 0)
        return false;
    while (tags.len > 0) {
        struct slice tag;
        if (!take_counted(&tags, 2, &tag) || tag.len == 0)
            return false;
        /* A cell that HBase appended to may have several TTLs, and goes by the first. */
        if (tag.data[0] == TAG_TTL && tag.len == 9 && out->cell.expires == NEVER)
            out->cell.expires = time_after(out->cell.timestamp, (int64_t)wire_number(tag.data + 1, 8));
        else if (tag.data[0] == TAG_LINEAGE)
            out->lineage = slice_tail(tag, 1);
        else if (tag.data[0] == TAG_GRANTS)
            out->grants = slice_tail(tag, 1);
        else if (tag.data[0] == TAG_LABEL)
            out->labelled = true;
    }
    return true;
}

int key_value_take(struct slice *block, struct key_value *out, struct error *err)
{
    struct slice rest;
    struct slice lengths;
    struct slice key;
    struct cell *cell = &out->cell;
    if (!take_counted(block, 4, &rest) || !take(&rest, 8, &lengths) ||
        !take(&rest, wire_number(lengths.data, 4), &key) ||
        !take(&rest, wire_number(lengths.data + 4, 4), &cell->value) || !take_counted(&key, 2, &out->row) ||
        !take_counted(&key, 1, &cell->family) || key.len < 9)
        return damaged("cell", err);
    cell->qualifier = slice_at(key.data, key.len - 9);
    cell->timestamp = (int64_t)wire_number(key.data + key.len - 9, 8);
    cell->expires = NEVER;
    out->type = key.data[key.len - 1];
    out->lineage = out->grants = slice_at(NULL, 0);
    out->labelled = false;
    if (cell->timestamp < 0 || cell->timestamp == NEVER || (rest.len > 0 && !take_tags(rest, out)))
        return damaged("cell", err);
    return 0;
}

int key_value_compare_column(const struct key_value *a, const struct key_value *b)
{
    const int order = slice_compare(a->row, b->row);
    return order != 0 ? order : cell_compare_column(&a->cell, &b->cell);
}

void key_value_restamp(const struct key_value *pair, int64_t timestamp)
{
    const struct slice qualifier = pair->cell.qualifier;
    wire_put_number((uint8_t *)qualifier.data + qualifier.len, (uint64_t)timestamp, 8);
}
