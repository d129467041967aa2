/* Who may do what with a store. The store checks this on every call, so no entrance has a rule of its own. */
#pragma once

#include "engine/base/error.h"
#include "engine/base/identity.h"

/* The values are the bits of a file mode. */
enum right {
    RIGHT_SEARCH = 1, /* Learn whether something with a known name exists, and its size and schema. */
    RIGHT_WRITE = 2,
    RIGHT_READ = 4,
};

/* Zero keeps the store to the user who opens it. */
struct access {
    /* Lets other users in. All tables then have this owner and group, and the mode 0777 less the umask. */
    bool allow_other;
    uid_t uid;
    gid_t gid;
    mode_t umask;
};

/* Returns whether the rights of this user depend on the user's groups, which can be costly to find. */
bool access_needs_groups(const struct access *access, uid_t uid);

/* EACCES unless the identity has all of `rights`. `opener` is the user who opened the store. A NULL identity
 * has no rights. */
MUST_CHECK int access_check(const struct access *access, uid_t opener, const struct identity *identity,
                            unsigned rights, struct error *err);

/* EPERM unless the identity is the opener or root. `deed` completes "only ... may". */
MUST_CHECK int access_check_opener(uid_t opener, const struct identity *identity, const char *deed,
                                   struct error *err);
