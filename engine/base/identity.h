/* Who is asking the store for something. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum identity_kind {
    IDENTITY_USER,   /* A user of this machine, who has the rights that the store's modes give. */
    IDENTITY_REMOTE, /* Anybody who can reach a public port. */
    IDENTITY_SELF,   /* The program that opened the store, which may do everything. */
};

struct identity {
    enum identity_kind kind;
    uid_t uid;
    /* All of a user's groups, the primary one included. They may be left out where access_needs_groups says
     * so. A user whose groups are unknown gets only the rights that members and non-members both have. */
    const gid_t *groups;
    size_t group_count;
    bool groups_unknown;
};

static const struct identity identity_self = {.kind = IDENTITY_SELF};
