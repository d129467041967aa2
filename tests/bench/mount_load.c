/* mount_load WORK DIRECTORY CELLS: one kind of work on files of 100 bytes, five to a subdirectory, through
 * plain system calls. It checks every result.
 *
 *   rows        make the subdirectories             create      write each file for the first time
 *   overwrite   give each file another value        read        read that value back */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CELLS_A_ROW 5
#define VALUE_BYTES 100

static void make_value(char *value, long cell, int generation)
{
    snprintf(value, VALUE_BYTES + 1, "%d %0*ld\n", generation, VALUE_BYTES - 3, cell);
}

static void write_cell(const char *path, long cell, int generation)
{
    char value[VALUE_BYTES + 32];
    make_value(value, cell, generation);
    const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (fd < 0 || write(fd, value, VALUE_BYTES) != VALUE_BYTES || close(fd) < 0)
        err(1, "%s", path);
}

static void read_cell(const char *path, long cell)
{
    char expected[VALUE_BYTES + 32];
    char found[4096];
    make_value(expected, cell, 2);
    const int fd = open(path, O_RDONLY);
    if (fd < 0)
        err(1, "%s", path);
    if (read(fd, found, sizeof(found)) != VALUE_BYTES || memcmp(found, expected, VALUE_BYTES) != 0)
        errx(1, "%s: a wrong value", path);
    close(fd);
}

static void work_on(const char *work, const char *directory, long cell)
{
    char path[4096];
    const int row_len = snprintf(path, sizeof(path), "%.4000s/r%07ld", directory, cell / CELLS_A_ROW);
    if (strcmp(work, "rows") == 0) {
        if (cell % CELLS_A_ROW == 0 && mkdir(path, 0777) < 0)
            err(1, "%s", path);
        return;
    }
    snprintf(path + row_len, sizeof(path) - row_len, "/cf:%ld", cell % CELLS_A_ROW);
    if (strcmp(work, "create") == 0)
        write_cell(path, cell, 1);
    else if (strcmp(work, "overwrite") == 0)
        write_cell(path, cell, 2);
    else if (strcmp(work, "read") == 0)
        read_cell(path, cell);
    else
        errx(2, "unknown work '%s'", work);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: mount_load WORK DIRECTORY CELLS");
    const long cells = strtol(argv[3], NULL, 10);
    for (long cell = 0; cell < cells; cell++)
        work_on(argv[1], argv[2], cell);
    return 0;
}
