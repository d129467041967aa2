#include "engine/lsm/file/file.h"
#include "tests/fuzz/forgery.h"

static void seal(struct buffer *content, UNUSED uint64_t number)
{
    if (content->len < FILE_TRAILER_BYTES)
        return;
    const struct slice file = buffer_slice(content);
    const size_t trailer_at = file.len - FILE_TRAILER_BYTES;
    for (size_t at = 0, len; (len = frame_length(slice_tail(file, at))) > 0 && len <= trailer_at - at;
         at += len)
        put_u32(content->data + at,
                checksum(slice_at(file.data + at + sizeof(uint32_t), len - sizeof(uint32_t)), at));

    const size_t checked = FILE_TRAILER_BYTES - strlen(FILE_MAGIC) - sizeof(uint32_t);
    put_u32(content->data + trailer_at + checked,
            checksum(slice_at(file.data + trailer_at, checked), trailer_at));
}

const struct forgery forgery = {.pattern = "*" STORE_FILE_ENDING, .keeps_size = true, .seal = seal};
