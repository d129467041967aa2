/* Who may read and change what, in a mount that other users can reach. Every file and directory has the
 * owner, the group and the umask of the mount's options. */
#pragma once

#include <unistd.h>

#include "fs/request.h"

/* Returns whether the kernel checks the modes, under its option default_permissions. It then asks for the
 * attributes of every file that is opened, which for a scan output means running the scan. So the daemon
 * checks them itself, unless directories are closed to some users: only the kernel can keep those from the
 * names that it has cached. */
static inline bool rights_checked_by_kernel(const struct fs_options *options)
{
    return options->allow_other && (options->umask & 0111) != 0;
}

/* Returns whether the modes give the caller `right`, which is R_OK or W_OK. */
bool rights_allow(struct request *request, int right);

/* EACCES unless the caller has `right`. */
MUST_CHECK int rights_check(struct request *request, int right);

/* EROFS in a read-only mount, and EACCES for a caller who may not write. */
MUST_CHECK int rights_check_change(struct request *request);

/* EPERM unless the caller is the owner or root. */
MUST_CHECK int rights_check_owner(const struct request *request);
