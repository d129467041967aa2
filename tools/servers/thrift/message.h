/* Reads and writes the envelope around the struct of a call or a reply. The protocol is not negotiated, but
 * the first five bytes show which one the client speaks:
 *
 *   80 01 00 kind, name, i32 sequence        binary
 *   82, kind << 5 | 1, sequence, name        compact
 *   i32 name length, name, kind, sequence    binary without a version; a name starts with a letter
 *   i32 length, then one of the three        framed; the fifth byte is 80, 82 or 00
 */
#pragma once

#include "tools/servers/thrift/wire.h"

#define METHOD_NAME_MAX 255

enum message_kind {
    MESSAGE_CALL = 1,
    MESSAGE_REPLY = 2,
    MESSAGE_EXCEPTION = 3,
};

struct envelope {
    bool framed;
    bool compact;
    enum message_kind kind;
    uint32_t sequence;
    char name[METHOD_NAME_MAX + 1];
};

struct message {
    struct envelope envelope;
    bool answerable;   /* The envelope was read whole, so a reply is possible even if reading failed later. */
    struct slice body; /* The body is one well-formed struct, within the reader's bytes. */
};

/* Reads one whole message from the start of the reader, and leaves `reader->at` at its end. After a failure
 * there is no way to tell where the next message starts. */
MUST_CHECK int message_read(struct wire_reader *reader, struct message *message);

/* Empties `out`, and starts a message and its struct there. */
struct wire_writer message_begin(const struct envelope *envelope, enum message_kind kind, struct buffer *out);
void message_end(const struct envelope *envelope, struct wire_writer *writer);
