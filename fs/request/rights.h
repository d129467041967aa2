/* Tells the store who has sent a request. The store decides what that user may do. */
#pragma once

#include "fs/request/request.h"

/* Returns whether we mount with default_permissions, so that the kernel checks the modes too. The kernel then
 * asks for the attributes of every file that is opened, which for a scan output runs the scan. So we use the
 * option only if directories are closed to some users, who must not reach cached names. */
static inline bool rights_checked_by_kernel(const struct access *access)
{
    return access->allow_other && (access->umask & 0111) != 0;
}

/* Gives the request's call an identity: that of the open file if it names one, and otherwise its sender's. */
void rights_identify(struct request *request);

/* Fails with EACCES unless the caller has the rights, and with EROFS for a change to a read-only store. As on
 * any filesystem, the check is made when a file is opened, not at its first read or write. */
MUST_CHECK int rights_check(struct request *request, unsigned rights);

/* EPERM unless the caller is the owner of the files, or root. */
MUST_CHECK int rights_check_owner(const struct request *request);
