/* `cellfs export`: copies an output of a table's `.scan/` into a file. */
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/query/import_terms.h"
#include "engine/query/output.h"
#include "tools/transfer.h"

/* The file being written, which takes the place of FILE only once it is whole. */
static char draft[PATH_MAX];

/* By an output's own name, or else by a format's, or the ending of a file's. */
static bool choose_output(const char *name, enum output_kind *kind)
{
    if (output_find(slice_of(strcmp(name, "cells") == 0 ? output_name(OUTPUT_CELLS) : name), kind))
        return true;
    const enum import_format format = import_format_of(slice_of(name));
    *kind = format == IMPORT_CSV ? OUTPUT_CSV : format == IMPORT_TSV ? OUTPUT_TSV : OUTPUT_JSONL;
    return format != IMPORT_UNKNOWN;
}

static int copy_output(struct transfer_job *job, int target)
{
    static uint8_t block[TRANSFER_BLOCK_BYTES];
    if (isatty(target))
        job->bar_due_ms = 0;
    uint64_t copied = 0;
    for (ssize_t len; (len = read(job->fd, block, sizeof block)) != 0;) {
        if (len < 0)
            return transfer_fail_in_mount(job, job->table_dir);
        if (!transfer_write(target, slice_at(block, (size_t)len)))
            return transfer_fail_in_file(job);
        copied += (uint64_t)len;
        transfer_show(job, copied, 0);
    }
    return STATUS_OK;
}

static int copy_and_close(struct transfer_job *job, int target)
{
    if (target < 0)
        return transfer_fail_in_file(job);
    const int status = copy_output(job, target);
    return close(target) != 0 && status == STATUS_OK ? transfer_fail_in_file(job) : status;
}

static void remove_draft_and_end(int number)
{
    unlink(draft);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static int open_draft(const char *path, mode_t mode)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGTERM};
    if (snprintf(draft, sizeof draft, "%s.XXXXXX", path) >= (int)sizeof draft) {
        errno = ENAMETOOLONG;
        return -1;
    }
    const int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (signal(endings[i], remove_draft_and_end) == SIG_IGN)
            (void)signal(endings[i], SIG_IGN);
    fchmod(fd, mode); /* a filesystem without modes is no reason to stop */
    return fd;
}

static mode_t usual_mode(void)
{
    const mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static int write_file(struct transfer_job *job)
{
    if (transfer_is_piped(job))
        return copy_output(job, STDOUT_FILENO);
    struct stat present;
    const bool exists = lstat(job->file, &present) == 0;
    if (exists && !S_ISREG(present.st_mode))
        return copy_and_close(job, open(job->file, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (exists && access(job->file, W_OK) != 0)
        return transfer_fail_in_file(job);

    const int fd = open_draft(job->file, exists ? present.st_mode & 0777 : usual_mode());
    int status = copy_and_close(job, fd);
    if (status == STATUS_OK && rename(draft, job->file) != 0)
        status = transfer_fail_in_file(job);
    if (status != STATUS_OK && fd >= 0)
        unlink(draft);
    return status;
}

static int export_file(struct transfer_job *job)
{
    enum output_kind kind;
    if (!choose_output(job->format ? job->format : basename(job->file), &kind))
        return cli_usage(&export_subcommand,
                         "expected a FILE that ends in .csv, .tsv or .jsonl, or format= with "
                         "csv, tsv, jsonl, cells, keys or count");
    int status = transfer_open(job, ".scan", output_name(kind), O_RDONLY);
    if (status == STATUS_OK)
        status = write_file(job);
    if (status != STATUS_OK)
        return status;
    const uint64_t rows = transfer_ask(job).rows;
    char message[64];
    (void)snprintf(message, sizeof message, "exported %" PRIu64 " row%s", rows, rows == 1 ? "" : "s");
    return transfer_done(job, message);
}

static int export_main(int argc, char **argv)
{
    return transfer_main(&export_subcommand, argc, argv, query_add_term, export_file);
}

const struct subcommand export_subcommand = {
    .name = "export",
    .arguments = "TABLE_DIR [TERM...] FILE",
    .summary = "Save rows as CSV, TSV or JSON Lines, or a table as a dump",
    .help = "Writes the selected rows to FILE, or with - to standard output. An earlier\n"
            "FILE is replaced only once the new one is whole.\n\n"
            "  format=csv|tsv|jsonl|keys|count  if the ending of FILE does not say\n"
            "  format=cells                     a lossless dump, as for a FILE cells.tsv\n"
            "  row=K prefix=P start=K after=K stop=K reversed offset=N limit=N\n"
            "  columns=f,f:q where=f:q=V filter=TEXT int=f:q\n"
            "  versions=N since=T until=T verbatim\n\n"
            "cellfs-query(7) explains the terms.\n\n"
            "Example:\n"
            "  cellfs export ~/mnt/default/users prefix=a 'where=cf:age>=18' adults.csv\n",
    .run = export_main,
};
