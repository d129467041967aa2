/* `cellfs check` looks for damage in a data directory. `cellfs repair` also salvages what it can. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "engine/lsm/offline/offline.h"
#include "engine/open/open.h"
#include "tools/cli/cli.h"
#include "tools/daemon/mount_point.h"

static void print_finding(void *context UNUSED, const struct finding *finding)
{
    puts(finding->text);
}

/* Checks or repairs the directory. Returns an exit status, which is STATUS_OK even if it finds damage. */
static int survey(const struct subcommand *subcommand, int argc, char **argv, struct verdict *verdict)
{
    if (argc != 2)
        return cli_usage(subcommand, "give one data directory");
    struct error err;
    struct path path;
    struct path data;
    const bool is_mount = path_resolve(argv[1], &path, &err) == 0 && mount_point_find(path.text, &data);
    if (store_address_check_local(is_mount ? data.text : argv[1], &err) < 0)
        return cli_fail("%s", err.message);
    if (is_mount)
        return cli_fail("%s is a mount point: unmount it, and give its data directory %s", argv[1],
                        data.text);
    const struct finding_sink sink = {.receive = print_finding};
    if ((subcommand == &repair_subcommand ? offline_repair : offline_check)(argv[1], NULL, &sink, verdict,
                                                                            &err) < 0)
        return cli_fail("%s", err.message);
    if (verdict->damaged_files == 0)
        printf("%s is sound: %" PRIu64 " version(s) in %" PRIu64 " store file(s), and %" PRIu64
               " record(s) in the log\n",
               argv[1], verdict->versions, verdict->files, verdict->records);
    return STATUS_OK;
}

static int run_check(int argc, char **argv)
{
    struct verdict verdict = {0};
    const int status = survey(&check_subcommand, argc, argv, &verdict);
    if (status != STATUS_OK || verdict.damaged_files == 0)
        return status;
    return cli_fail("%s has %" PRIu64 " damaged file(s); `cellfs repair` salvages %s", argv[1],
                    verdict.damaged_files,
                    verdict.has_losses ? "all but what is listed as lost" : "everything");
}

static int run_repair(int argc, char **argv)
{
    uid_t owner;
    if (argc == 2 && offline_find_owner(argv[1], &owner) && owner != geteuid())
        return cli_fail("%s belongs to user %u, who could not read the repaired files: run this as that user",
                        argv[1], (unsigned)owner);
    struct verdict verdict = {0};
    const int status = survey(&repair_subcommand, argc, argv, &verdict);
    if (status == STATUS_OK && verdict.damaged_files > 0)
        printf("%s is repaired, %s; the damaged files and this report are in %s/%s\n", argv[1],
               verdict.has_losses ? "with the losses above" : "and nothing is lost", argv[1],
               verdict.kept_in);
    return status;
}

const struct subcommand check_subcommand = {
    .name = "check",
    .arguments = "DATA",
    .summary = "Verify a data directory",
    .help = "Reads all of a store that is not mounted, or of a backup, and changes nothing.\n"
            "It lists any damage and what a repair would lose, and then fails.\n\n"
            "Example:\n"
            "  cellfs check ~/data\n",
    .run = run_check,
};

const struct subcommand repair_subcommand = {
    .name = "repair",
    .arguments = "DATA",
    .summary = "Salvage a damaged data directory",
    .help = "Keeps all that is sound in a store that is not mounted, and lists what is lost.\n"
            "Older versions and deleted cells can then show again; 'cellfs check' tells\n"
            "beforehand. The damaged files are kept in DATA/damaged-N.\n\n"
            "Example:\n"
            "  cellfs repair ~/data\n",
    .run = run_repair,
};
