#include "tools/servers/thrift/message.h"

#include <endian.h>

#define BINARY_PROTOCOL_ID 0x80
#define BINARY_VERSION 0x8001u
#define COMPACT_PROTOCOL_ID 0x82
#define COMPACT_VERSION 1u
#define FRAME_HEAD_BYTES 4

static uint8_t peek(struct wire_reader *reader, size_t offset)
{
    const struct slice ahead = wire_read_raw(reader, offset + 1);
    reader->at -= ahead.len;
    return ahead.len > 0 ? ahead.data[offset] : 0;
}

static bool is_protocol_id(uint8_t byte)
{
    return byte == BINARY_PROTOCOL_ID || byte == COMPACT_PROTOCOL_ID;
}

static void refuse_protocol(struct wire_reader *reader)
{
    wire_fail(reader, -EBADMSG, "the client speaks neither Thrift's binary nor its compact protocol");
}

static void read_name(struct wire_reader *reader, struct envelope *envelope)
{
    const uint64_t len = reader->compact ? wire_read_varint(reader) : wire_read_fixed(reader, 4);
    if (len > METHOD_NAME_MAX)
        refuse_protocol(reader);
    const struct slice name = wire_read_raw(reader, (size_t)len);
    *slice_write((uint8_t *)envelope->name, name) = '\0';
    if (strlen(envelope->name) != name.len)
        refuse_protocol(reader);
}

static void read_envelope(struct wire_reader *reader, struct envelope *envelope)
{
    const uint8_t protocol_id = peek(reader, 0);
    envelope->compact = reader->compact = protocol_id == COMPACT_PROTOCOL_ID;
    if (protocol_id == COMPACT_PROTOCOL_ID) {
        const uint64_t head = wire_read_fixed(reader, 2);
        if ((head & 0x1F) != COMPACT_VERSION)
            refuse_protocol(reader);
        envelope->kind = (enum message_kind)(head >> 5 & 7);
        envelope->sequence = (uint32_t)wire_read_varint(reader);
        read_name(reader, envelope);
        return;
    }
    if (protocol_id == BINARY_PROTOCOL_ID) {
        if (wire_read_fixed(reader, 2) != BINARY_VERSION)
            refuse_protocol(reader);
        envelope->kind = (enum message_kind)(wire_read_fixed(reader, 2) & 0xFF);
        read_name(reader, envelope);
    } else {
        read_name(reader, envelope);
        envelope->kind = (enum message_kind)wire_read_fixed(reader, 1);
    }
    envelope->sequence = (uint32_t)wire_read_fixed(reader, 4);
}

/* Receives the whole frame, and keeps the reader within it. */
static void enter_frame(struct wire_reader *reader, uint64_t frame_len)
{
    const size_t at = reader->at;
    if (frame_len < at - FRAME_HEAD_BYTES)
        wire_fail(reader, -EBADMSG, "the frame is shorter than its header");
    wire_read_raw(reader, (size_t)frame_len - (at - FRAME_HEAD_BYTES));
    reader->bytes = slice_head(reader->bytes, reader->at);
    reader->source = NULL;
    reader->at = at;
}

int message_read(struct wire_reader *reader, struct message *message)
{
    struct envelope *envelope = &message->envelope;
    const uint8_t fifth = is_protocol_id(peek(reader, 0)) ? 'a' : peek(reader, FRAME_HEAD_BYTES);
    envelope->framed = is_protocol_id(fifth) || fifth == 0;
    const uint64_t frame_len = envelope->framed ? wire_read_fixed(reader, FRAME_HEAD_BYTES) : 0;
    read_envelope(reader, envelope);
    message->answerable = reader->failure == 0;
    if (!message->answerable)
        return reader->failure;

    if (envelope->framed)
        enter_frame(reader, frame_len);
    const size_t start = reader->at;
    wire_skip(reader, WIRE_STRUCT);
    if (envelope->framed && reader->at != reader->bytes.len)
        wire_fail(reader, -EBADMSG, "the frame goes on after its message");
    message->body = slice_at(reader->bytes.data + start, reader->at - start);
    return reader->failure;
}

struct wire_writer message_begin(const struct envelope *envelope, enum message_kind kind, struct buffer *out)
{
    struct wire_writer writer = {.out = out, .compact = envelope->compact};
    buffer_clear(out);
    if (envelope->framed)
        buffer_push(out, FRAME_HEAD_BYTES);
    if (envelope->compact) {
        wire_write_fixed(&writer, COMPACT_PROTOCOL_ID << 8 | (unsigned)kind << 5 | COMPACT_VERSION, 2);
        wire_write_varint(&writer, envelope->sequence);
        wire_write_bytes(&writer, slice_of(envelope->name));
    } else {
        wire_write_fixed(&writer, BINARY_VERSION << 16 | (unsigned)kind, 4);
        wire_write_bytes(&writer, slice_of(envelope->name));
        wire_write_fixed(&writer, envelope->sequence, 4);
    }
    wire_begin_struct(&writer);
    return writer;
}

void message_end(const struct envelope *envelope, struct wire_writer *writer)
{
    wire_end_struct(writer);
    if (envelope->framed && !writer->out->failed) {
        const uint32_t len = htobe32((uint32_t)(writer->out->len - FRAME_HEAD_BYTES));
        memcpy(writer->out->data, &len, sizeof len);
    }
}
