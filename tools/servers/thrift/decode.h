/* Fills C structs from Thrift structs, as tables of fields describe them. */
#pragma once

#include "engine/base/arena.h"
#include "tools/servers/thrift/wire.h"

#define SHAPE_ID_MAX 9

struct thrift_list {
    const void *items;
    size_t count;
};

/* By its type a member is a bool, int32_t, int64_t, struct slice, struct thrift_list, or the struct of
 * `shape`. One that was not sent keeps its default; so a slice without `data` was not sent. */
struct member {
    const char *name;
    size_t offset;
    enum wire_type type;
    bool required;
    const struct shape *shape; /* of the struct, or of the items; a list without one holds slices */
};

/* By field id. Fields without an entry are skipped. */
typedef const struct member *const member_table[SHAPE_ID_MAX + 1];

struct shape {
    member_table members;
    size_t size;          /* these two are for the items of a list */
    const void *defaults; /* NULL is all zero */
};

/* Slices borrow from `body`, and lists lie in the arena. A required field that is missing is EINVAL. So is a
 * field of the wrong type, which Thrift's own decoders skip: a delete would then lose its timestamp. */
MUST_CHECK int thrift_decode_struct(struct slice body, bool compact, member_table members, void *object,
                                    struct arena *arena, struct error *err);
