#include "engine/lsm/disk/disk.h"
#include "engine/lsm/types/coding.h"
#include "tests/fuzz/forgery.h"

static void seal(struct buffer *content, UNUSED uint64_t number)
{
    if (content->len < sizeof(uint32_t))
        return;
    const struct slice checked = slice_head(buffer_slice(content), content->len - sizeof(uint32_t));
    put_u32(content->data + checked.len, checksum(checked, 0));
}

const struct forgery forgery = {.pattern = MANIFEST_NAME, .seal = seal};
