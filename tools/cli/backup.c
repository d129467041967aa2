/* `cellfs backup` asks a mount's daemon to copy its store. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "engine/open/open.h"
#include "fs/ioctl.h"
#include "tools/cli/cli.h"
#include "tools/daemon/mount_point.h"

static int find_directories(char **argv, struct path *mount_point, struct path *target, struct error *err)
{
    struct path data;
    int rc = store_address_check_local(argv[1], err);
    if (rc == 0)
        rc = store_address_check_local(argv[2], err);
    if (rc == 0)
        rc = mount_point_require(argv[1], mount_point, &data, err);
    if (rc == 0)
        rc = path_resolve(argv[2], target, err);
    if (rc < 0)
        return rc;
    if (path_is_within(target->text, mount_point->text) || path_is_within(target->text, data.text))
        return error_set(err, -EINVAL, "%s lies in the store that it would be a backup of", target->text);
    rc = store_address_check_local(data.text, err);
    return rc < 0 ? rc : path_make_directories(target->text, false, err);
}

static int place_order(const char *mount_point, const char *target, struct backup_order *order)
{
    snprintf(order->path, sizeof(order->path), "%s", target);
    const int root = open(mount_point, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return error_system(&order->outcome, -errno, "%s", mount_point);
    if (ioctl(root, CELLFS_BACKUP, order) < 0)
        error_system(&order->outcome, -errno, "%s", mount_point);
    close(root);
    return order->outcome.code;
}

static int run_backup(int argc, char **argv)
{
    if (argc != 3)
        return cli_usage(&backup_subcommand, "give a mount point and a directory");
    struct path mount_point;
    struct path target;
    struct backup_order order = {0};
    if (find_directories(argv, &mount_point, &target, &order.outcome) < 0 ||
        place_order(mount_point.text, target.text, &order) < 0)
        return cli_fail("%s", order.outcome.message);
    const struct backup_report *report = &order.report;
    printf("%s: copied %" PRIu64 " file(s) of %" PRIu64 " bytes, and kept %" PRIu64 " of %" PRIu64 " bytes\n",
           target.text, report->copied_files, report->copied_bytes, report->kept_files, report->kept_bytes);
    return STATUS_OK;
}

const struct subcommand backup_subcommand = {
    .name = "backup",
    .arguments = "MNT DIR",
    .summary = "Copy a mounted store",
    .help = "Makes DIR a copy of the store as it is now, while reads and writes go on. DIR\n"
            "can be mounted. DIR must be new, empty, or an earlier backup of this store.\n"
            "That one is replaced: only new files are copied, and it stays whole if the run\n"
            "is interrupted.\n\n"
            "Example:\n"
            "  cellfs backup ~/mnt /media/usb/cells\n",
    .run = run_backup,
};
