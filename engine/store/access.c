#include "engine/store/access.h"

#define ALL_RIGHTS (RIGHT_SEARCH | RIGHT_WRITE | RIGHT_READ)

/* The position in a file mode of the permission bits for others, the group and the owner. */
enum class_shift {
    OTHERS = 0,
    GROUP = 3,
    OWNER = 6,
};

static unsigned rights_of_class(const struct access *access, enum class_shift shift)
{
    return ~access->umask >> shift & ALL_RIGHTS;
}

bool access_needs_groups(const struct access *access, uid_t uid)
{
    return access->allow_other && uid != 0 && uid != access->uid &&
           rights_of_class(access, GROUP) != rights_of_class(access, OTHERS);
}

static unsigned rights_of_user(const struct access *access, uid_t opener, const struct identity *user)
{
    if (!access->allow_other)
        return user->uid == opener ? ALL_RIGHTS : 0;
    if (user->uid == 0)
        return ALL_RIGHTS;
    if (user->uid == access->uid)
        return rights_of_class(access, OWNER);
    for (size_t i = 0; i < user->group_count; i++)
        if (user->groups[i] == access->gid)
            return rights_of_class(access, GROUP);
    return rights_of_class(access, OTHERS) &
           (user->groups_unknown ? rights_of_class(access, GROUP) : ALL_RIGHTS);
}

int access_check(const struct access *access, uid_t opener, const struct identity *identity, unsigned rights,
                 struct error *err)
{
    if (!identity)
        return error_set(err, -EACCES, "the call does not say who is asking");
    const unsigned held =
        identity->kind == IDENTITY_USER ? rights_of_user(access, opener, identity) : ALL_RIGHTS;
    const unsigned missing = (rights | RIGHT_SEARCH) & ~held;
    if (missing == 0)
        return 0;
    return error_set(err, -EACCES,
                     missing == RIGHT_WRITE ? "the user %u may not write to this mount"
                                            : "the user %u has no access to this mount",
                     identity->uid);
}

int access_check_opener(uid_t opener, const struct identity *identity, const char *action, struct error *err)
{
    const bool is_user = identity && identity->kind == IDENTITY_USER;
    if ((identity && identity->kind == IDENTITY_SELF) ||
        (is_user && (identity->uid == opener || identity->uid == 0)))
        return 0;
    return error_set(err, -EPERM, "only root and the user who mounted a store may %s", action);
}
