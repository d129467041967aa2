/* Tells the store who has sent a request. The store decides what that user may do. */
#pragma once

#include "fs/request/request.h"

/* Returns whether the kernel checks the modes too, under its option default_permissions. It then asks for the
 * attributes of every file that is opened, which for a scan output means running the scan. So it does that
 * only if directories are closed to some users, who must not reach the names that it has cached. */
static inline bool rights_checked_by_kernel(const struct access *access)
{
    return access->allow_other && (access->umask & 0111) != 0;
}

/* Gives the request's call an identity: that of the open file if it names one, and otherwise its sender's. */
void rights_identify(struct request *request);

/* EACCES unless the caller has the rights, and EROFS for a change to a read-only store. As on any filesystem,
 * this comes when a file is opened, and not at its first read or write. */
MUST_CHECK int rights_check(struct request *request, unsigned rights);

/* EPERM unless the caller is the owner of the files, or root. */
MUST_CHECK int rights_check_owner(const struct request *request);
