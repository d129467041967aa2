/* Fills C structs from Thrift structs, as tables of fields describe them. */
#pragma once

#include "engine/base/arena.h"
#include "tools/servers/thrift/wire.h"

#define SHAPE_ID_MAX 9

struct thrift_list {
    const void *items;
    size_t count;
};

/* A member describes one field of a C struct. Depending on `type`, the field is a bool, int32_t, int64_t,
 * struct slice, struct thrift_list, or the struct of `shape`. A field that was not sent keeps its default, so
 * a slice without `data` was not sent. */
struct member {
    const char *name;
    size_t offset;
    enum wire_type type;
    bool required;
    /* The shape of a struct field, or of a list's items. A list without a shape holds slices. */
    const struct shape *shape;
};

/* The table is indexed by Thrift's field id. Fields without an entry are skipped. */
typedef const struct member *const member_table[SHAPE_ID_MAX + 1];

struct shape {
    member_table members;
    size_t size;          /* Only the items of a list need `size` and `defaults`. */
    const void *defaults; /* NULL means that all defaults are zero. */
};

/* Decodes `body` into `object`. Slices borrow from `body`, and lists lie in the arena. A missing required
 * field is EINVAL. So is a field of the wrong type. Thrift's own decoders skip such a field, which could make
 * a delete lose its timestamp. */
MUST_CHECK int thrift_decode_struct(struct slice body, bool compact, member_table members, void *object,
                                    struct arena *arena, struct error *err);
