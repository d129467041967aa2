/* Decides who may do what with a store. store.c decides which right each call needs, and checks it on every
 * call, so the filesystem, the servers and the library need no rules of their own. */
#pragma once

#include "engine/base/error.h"
#include "engine/base/identity.h"

/* The values are the bits of a file mode. RIGHT_WRITE covers changes to cells, and also all administration,
 * such as creating, altering and dropping tables. */
enum right {
    /* The right to learn whether something with a known name exists, and its size and schema. */
    RIGHT_SEARCH = 1,
    RIGHT_WRITE = 2,
    RIGHT_READ = 4,
};

/* A zeroed struct lets only the user who opens the store use it. */
struct access {
    /* Lets other users in. Every table then has the `uid` and `gid` below, and the mode 0777 & ~umask. */
    bool allow_other;
    uid_t uid;
    gid_t gid;
    mode_t umask;
};

/* Returns whether the rights of this user depend on the user's groups, which can be costly to find. */
bool access_needs_groups(const struct access *access, uid_t uid);

/* Fails with EACCES unless the identity has all of `rights`. `opener` is the user who opened the store. A
 * NULL identity has no rights. */
MUST_CHECK int access_check(const struct access *access, uid_t opener, const struct identity *identity,
                            unsigned rights, struct error *err);

/* Fails with EPERM unless the identity is root or the user who opened the store. `action` completes the error
 * message "only ... may ACTION". */
MUST_CHECK int access_check_opener(uid_t opener, const struct identity *identity, const char *action,
                                   struct error *err);
