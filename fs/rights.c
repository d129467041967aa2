#include "fs/rights.h"

#include <limits.h>

/* Returns 1 or 0, or a negative errno if the caller's groups cannot be seen. */
static int is_in_group(struct request *request, gid_t group)
{
    if (request->gid == group)
        return true;
    gid_t *groups = ARENA_NEW(request_arena(request), gid_t, NGROUPS_MAX);
    const int count = groups ? fuse_req_getgroups(request->req, NGROUPS_MAX, groups) : -ENOMEM;
    for (int i = 0; i < count; i++)
        if (groups[i] == group)
            return true;
    return MIN(count, 0);
}

bool rights_allow(struct request *request, int right)
{
    const struct fs_options *options = &request->fs->options;
    if (!options->allow_other || request->uid == 0)
        return true;
    const mode_t granted = ~options->umask;
    const mode_t bit = right == R_OK ? S_IROTH : S_IWOTH;
    const bool to_group = granted & bit << 3;
    const bool to_others = granted & bit;
    if (request->uid == options->uid)
        return granted & bit << 6;
    if (to_group == to_others)
        return to_others;
    const int in_group = is_in_group(request, options->gid);
    return in_group >= 0 && (in_group ? to_group : to_others);
}

int rights_check(struct request *request, int right)
{
    return rights_checked_by_kernel(&request->fs->options) || rights_allow(request, right) ? 0 : -EACCES;
}

int rights_check_change(struct request *request)
{
    const int rc = rights_check(request, W_OK);
    if (rc == 0 && store_is_read_only(request->fs->store))
        return request_refuse(request, -EROFS, "the mount is read-only");
    return rc;
}

int rights_check_owner(const struct request *request)
{
    const struct fs_options *options = &request->fs->options;
    return !options->allow_other || request->uid == 0 || request->uid == options->uid ? 0 : -EPERM;
}
