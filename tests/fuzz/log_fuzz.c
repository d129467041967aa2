#include "engine/lsm/log/wal_segment.h"
#include "tests/fuzz/forgery.h"

static void seal(struct buffer *content, uint64_t sequence)
{
    if (!content->data)
        return;
    struct reader in = reader_of(buffer_slice(content));
    read_bytes(&in, SEGMENT_HEADER_BYTES);
    for (;; sequence++) {
        uint8_t *record = content->data + (in.at - content->data);
        read_u32(&in);
        const uint8_t *checked = in.at;
        read_bytes(&in, read_u32(&in));
        if (in.overrun)
            return;
        put_u32(record, checksum(slice_at(checked, (size_t)(in.at - checked)), sequence));
    }
}

const struct forgery forgery = {.pattern = "*" LOG_ENDING, .seal = seal};
