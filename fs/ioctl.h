/* What the `cellfs` program asks of a mount through an open descriptor. */
#pragma once

#include <limits.h>
#include <sys/ioctl.h>

#include "engine/store/store.h"
#include "engine/terms/progress.h"

/* Asked of a scan's output or an import, this tells how far it has come. After a failure it gives the cause.
 */
#define CELLFS_PROGRESS _IOR('c', 1, struct progress)

/* These commit an import at once, or give it up. Either way `close` has nothing left to do. */
#define CELLFS_COMMIT _IO('c', 2)
#define CELLFS_ABANDON _IO('c', 3)

/* Asked of a directory, this returns the daemon's process id. It does not involve the store. */
#define CELLFS_DAEMON _IO('c', 4)

struct backup_order {
    char path[PATH_MAX]; /* It must be absolute. */
    struct backup_report report;
    struct error outcome; /* Its code is 0 after a success. */
};

/* Asked of a directory, this backs the store up, and fills in the report and the outcome. */
#define CELLFS_BACKUP _IOWR('c', 5, struct backup_order)
