/* `cellfs dump` prints a file of a data directory. */
#include <stdio.h>

#include "engine/lsm/offline/offline.h"
#include "engine/open/open.h"
#include "tools/cli/cli.h"

static int print_text(void *context UNUSED, struct slice text, struct error *err)
{
    return fwrite(text.data, 1, text.len, stdout) == text.len ? 0
                                                              : error_system(err, -errno, "standard output");
}

static int run_dump(int argc, char **argv)
{
    if (argc != 2)
        return cli_usage(&dump_subcommand, "give one file");
    struct error err;
    const struct dump_sink sink = {.write = print_text};
    if (store_address_check_local(argv[1], &err) < 0 || offline_dump(argv[1], NULL, &sink, &err) < 0)
        return cli_fail("%s", err.message);
    return STATUS_OK;
}

const struct subcommand dump_subcommand = {
    .name = "dump",
    .arguments = "FILE",
    .summary = "Print a file of a data directory",
    .help = "Prints a log segment, a store file or the manifest as tab-separated lines. Of a\n"
            "damaged file it prints what is sound, and then fails.\n\n"
            "Example:\n"
            "  cellfs dump ~/data/MANIFEST\n",
    .run = run_dump,
};
