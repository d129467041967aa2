/* `cellfs export` copies an output of a table's `.scan/` into a file. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "engine/export/output.h"
#include "engine/formats/gunzip.h"
#include "engine/import/import_terms.h"
#include "tools/cli/transfer.h"
#include "tools/daemon/mount_point.h"

/* The export is written to this file, which replaces FILE only once it is whole. */
static char temporary_path[PATH_MAX];

static bool names_gzip(const char *name)
{
    struct slice stem = slice_of(name ? name : "");
    return gzip_name_trim(&stem);
}

/* Chooses the output from its own name, from a format's name, or from the ending of a file's name. */
static bool choose_output(struct slice name, enum output_kind *kind)
{
    gzip_name_trim(&name);
    if (output_find(slice_is(name, "cells") ? slice_of(output_name(OUTPUT_CELLS)) : name, kind))
        return true;
    const enum import_format format = import_format_of(name);
    *kind = format == IMPORT_CSV ? OUTPUT_CSV : format == IMPORT_TSV ? OUTPUT_TSV : OUTPUT_JSONL;
    return format != IMPORT_UNKNOWN;
}

/* Without `gzip`, the bytes go straight to `target`. */
static int copy_blocks(struct transfer_job *job, int target, gzFile gzip)
{
    static uint8_t block[TRANSFER_BLOCK_BYTES];
    uint64_t copied = 0;
    for (ssize_t len; (len = read(job->fd, block, sizeof block)) != 0;) {
        if (len < 0)
            return transfer_fail_in_mount(job, job->table_dir);
        const struct slice bytes = slice_at(block, (size_t)len);
        if (!(gzip ? gzwrite(gzip, block, (unsigned)len) == len : transfer_write(target, bytes)))
            return transfer_fail_in_file(job);
        copied += bytes.len;
        transfer_show(job, copied, 0);
    }
    return STATUS_OK;
}

static int copy_output(struct transfer_job *job, int target)
{
    if (isatty(target))
        job->bar_due_ms = 0;
    if (!names_gzip(job->file) && !names_gzip(job->format))
        return copy_blocks(job, target, NULL);
    const int fd = fcntl(target, F_DUPFD_CLOEXEC, 0); /* gzclose closes the descriptor that it was given. */
    gzFile gzip = fd < 0 ? NULL : gzdopen(fd, "w");
    if (!gzip)
        return transfer_fail_in_file(job);
    const int status = copy_blocks(job, target, gzip);
    if (status == STATUS_OK)
        return gzclose(gzip) == Z_OK ? STATUS_OK : transfer_fail_in_file(job);
    /* A failed export must get no trailer, so that gzip reports it as cut short. */
    close(fd);
    gzclose(gzip);
    return status;
}

static int copy_and_close(struct transfer_job *job, int target, bool durably)
{
    if (target < 0)
        return transfer_fail_in_file(job);
    int status = copy_output(job, target);
    if (status == STATUS_OK && durably && fsync(target) != 0)
        status = transfer_fail_in_file(job);
    return close(target) != 0 && status == STATUS_OK ? transfer_fail_in_file(job) : status;
}

static void remove_temporary_and_end(int number)
{
    unlink(temporary_path);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

/* Creates the temporary file beside the resolved `path`. Its name begins with a dot, so inside a row's
 * directory it is a scratch file and not a cell. */
static int open_temporary(const char *path)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGTERM};
    if (snprintf(temporary_path, sizeof temporary_path, "%.*s.cellfs-XXXXXX", (int)(basename(path) - path),
                 path) >= (int)sizeof temporary_path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    const int fd = mkostemp(temporary_path, O_CLOEXEC);
    if (fd < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (signal(endings[i], remove_temporary_and_end) == SIG_IGN)
            (void)signal(endings[i], SIG_IGN);
    return fd;
}

/* Gives the new file the owner and mode of the file it replaces, as far as we may. If the group cannot be
 * kept, the group's permissions are cleared. */
static void take_on_access(int fd, const struct stat *earlier)
{
    const bool same_group =
        fchown(fd, earlier->st_uid, earlier->st_gid) == 0 || fchown(fd, (uid_t)-1, earlier->st_gid) == 0;
    fchmod(fd, earlier->st_mode & (same_group ? 0777 : 0707));
}

/* `earlier` is NULL if there is no such file yet. */
static int replace_file(struct transfer_job *job, const struct stat *earlier)
{
    struct path target;
    struct error err;
    if (path_resolve(job->file, &target, &err) < 0)
        return cli_fail("%s", err.message);
    const int fd = earlier && access(target.text, W_OK) != 0 ? -1 : open_temporary(target.text);
    if (fd < 0)
        return transfer_fail_in_file(job);
    const mode_t mask = umask(0);
    umask(mask);
    if (earlier)
        take_on_access(fd, earlier);
    else
        fchmod(fd, 0666 & ~mask);
    /* Sync before replacing a file, or a power cut could lose both the old file and the new one. */
    int status = copy_and_close(job, fd, earlier != NULL);
    if (status == STATUS_OK && rename(temporary_path, target.text) != 0)
        status = transfer_fail_in_file(job);
    if (status != STATUS_OK)
        unlink(temporary_path);
    return status;
}

/* Returns true for a link such as /dev/stdout, which stands for an open file and not for that file's name. */
static bool names_descriptor(const char *path, const struct stat *entry)
{
    return S_ISLNK(entry->st_mode) && (path_is_within(path, "/dev") || path_is_within(path, "/proc"));
}

static int write_file(struct transfer_job *job)
{
    if (transfer_is_piped(job))
        return copy_output(job, STDOUT_FILENO);
    struct stat present;
    if (lstat(job->file, &present) != 0)
        return replace_file(job, NULL);
    if (!names_descriptor(job->file, &present) && stat(job->file, &present) == 0 && S_ISREG(present.st_mode))
        return replace_file(job, &present);
    return copy_and_close(job, open(job->file, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), false);
}

static int export_file(struct transfer_job *job)
{
    enum output_kind kind;
    if (!choose_output(slice_of(job->format ? job->format : basename(job->file)), &kind))
        return cli_usage(&export_subcommand,
                         "expected a FILE that ends in .csv, .tsv or .jsonl, or format= with "
                         "csv, tsv, jsonl, cells, keys or count");
    buffer_add_text(&job->terms, "stream/");
    int status = transfer_open(job, ".scan", output_name(kind), O_RDONLY);
    if (status == STATUS_OK)
        status = write_file(job);
    return status == STATUS_OK ? transfer_done_with_rows(job, "exported") : status;
}

static int export_main(int argc, char **argv)
{
    return transfer_main(&export_subcommand, argc, argv, scan_add_term, export_file);
}

const struct subcommand export_subcommand = {
    .name = "export",
    .arguments = "TABLE_DIR [TERM...] FILE",
    .summary = "Save rows as CSV, TSV or JSON Lines, or a table as a dump",
    .help = "Writes the selected rows to FILE, or with - to standard output. An earlier\n"
            "FILE is replaced only once the new one is whole. A further .gz compresses it.\n\n"
            "  format=csv|tsv|jsonl|keys|count  if the ending of FILE does not say\n"
            "  format=cells                     a lossless dump, as for a FILE cells.tsv\n"
            "  row=K prefix=P start=K after=K stop=K reversed offset=N limit=N\n"
            "  columns=f,f:q where=f:q=V filter=TEXT int=f:q\n"
            "  versions=N since=T until=T verbatim\n\n"
            "cellfs-query(7) explains the terms.\n\n"
            "Example:\n"
            "  cellfs export ~/mnt/default/users prefix=a 'where=cf:age>=18' adults.csv\n",
    .before_setting = "",
    .run = export_main,
};
