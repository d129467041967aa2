#include "engine/hbase/write/write_tokens.h"

#include "engine/hbase_protocol/wire.h"

#define WORD 8
#define SERIAL_BITS 24

static size_t token_count(struct slice tokens)
{
    return tokens.len > WORD && tokens.len % WORD == 0 ? tokens.len / WORD - 1 : 0;
}

static uint64_t token_at(struct slice tokens, size_t index)
{
    return wire_number(tokens.data + WORD * (index + 1), WORD);
}

uint64_t write_token_new(uint64_t client_id, uint64_t serial)
{
    return client_id << SERIAL_BITS | (serial & ((1U << SERIAL_BITS) - 1));
}

bool write_tokens_root(struct slice tokens, int64_t *root)
{
    if (token_count(tokens) > 0)
        *root = (int64_t)wire_number(tokens.data, WORD);
    return token_count(tokens) > 0;
}

struct slice write_tokens_extend(struct slice base, int64_t root, uint64_t token, struct arena *arena)
{
    uint8_t bytes[WRITE_TOKENS_BYTES_MAX];
    write_tokens_root(base, &root);
    uint8_t *end = wire_put_number(wire_put_number(bytes, (uint64_t)root, WORD), token, WORD);
    for (size_t i = 0; i < token_count(base) && end < bytes + sizeof bytes; i++)
        if (token_at(base, i) >> SERIAL_BITS != token >> SERIAL_BITS)
            end = wire_put_number(end, token_at(base, i), WORD);
    return arena_copy(arena, slice_at(bytes, (size_t)(end - bytes)));
}

bool write_tokens_contain(struct slice tokens, uint64_t token)
{
    for (size_t i = 0; i < token_count(tokens); i++)
        if (token_at(tokens, i) == token)
            return true;
    return false;
}

bool write_tokens_are_complete(struct slice tokens)
{
    return token_count(tokens) < WRITE_TOKENS_MAX;
}
