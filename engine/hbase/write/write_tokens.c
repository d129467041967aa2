#include "engine/hbase/write/write_tokens.h"

#include "engine/hbase_protocol/wire.h"

#define WORD 8
#define SERIAL_BITS 24

static size_t token_count(struct slice lineage)
{
    return lineage.len > WORD && lineage.len % WORD == 0 ? lineage.len / WORD - 1 : 0;
}

static uint64_t token_at(struct slice lineage, size_t index)
{
    return wire_number(lineage.data + WORD * (index + 1), WORD);
}

uint64_t lineage_token(uint64_t identity, uint64_t serial)
{
    return identity << SERIAL_BITS | (serial & ((1U << SERIAL_BITS) - 1));
}

bool lineage_root(struct slice lineage, int64_t *root)
{
    if (token_count(lineage) > 0)
        *root = (int64_t)wire_number(lineage.data, WORD);
    return token_count(lineage) > 0;
}

struct slice lineage_extend(struct slice base, int64_t root, uint64_t token, struct arena *arena)
{
    uint8_t bytes[LINEAGE_BYTES_MAX];
    lineage_root(base, &root);
    uint8_t *end = wire_put_number(wire_put_number(bytes, (uint64_t)root, WORD), token, WORD);
    for (size_t i = 0; i < token_count(base) && end < bytes + sizeof bytes; i++)
        if (token_at(base, i) >> SERIAL_BITS != token >> SERIAL_BITS)
            end = wire_put_number(end, token_at(base, i), WORD);
    return arena_copy(arena, slice_at(bytes, (size_t)(end - bytes)));
}

bool lineage_has(struct slice lineage, uint64_t token)
{
    for (size_t i = 0; i < token_count(lineage); i++)
        if (token_at(lineage, i) == token)
            return true;
    return false;
}

bool lineage_is_whole(struct slice lineage)
{
    return token_count(lineage) < LINEAGE_TOKENS_MAX;
}
