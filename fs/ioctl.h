/* What the `cellfs` program asks of a mount through an open descriptor. */
#pragma once

#include <limits.h>
#include <sys/ioctl.h>

#include "engine/query/transfer.h"
#include "engine/store.h"

/* On a scan's output or an import: how far it has come. After a failure it holds the cause. */
#define CELLFS_PROGRESS _IOR('c', 1, struct transfer)

/* On an import: commit it now, or never. Either way `close` has nothing left to do. */
#define CELLFS_COMMIT _IO('c', 2)
#define CELLFS_ABANDON _IO('c', 3)

/* On a directory: returns the daemon's process id, without asking the store anything. */
#define CELLFS_DAEMON _IO('c', 4)

struct backup_order {
    char path[PATH_MAX]; /* absolute */
    struct backup_report report;
    struct error outcome; /* its code is 0 after a success */
};

/* On a directory: backs the store up, and fills in the rest of the order. */
#define CELLFS_BACKUP _IOWR('c', 5, struct backup_order)
