/* What the subcommands of the `cellfs` program share. */
#pragma once

#include <stdbool.h>

#include "engine/base/error.h"

enum exit_status {
    STATUS_OK,
    STATUS_FAILED,
    STATUS_USAGE,
};

/* Each is defined in a file of its own, and listed in main.c, which answers --help for it. */
struct subcommand {
    const char *name;
    const char *arguments; /* as in "DATA MNT [-f]" */
    const char *summary;   /* a few words, for the list of subcommands */
    const char *help;      /* whole lines that fit a screen of 80 by 24, with an example */
    /* What a misspelt flag may have meant. If there is none, main.c refuses every flag. */
    const char *flags[2];
    /* If it takes NAME=VALUE, what stands before that; for those who write --NAME=VALUE. */
    const char *before_setting;
    /* argv[0] is the subcommand's name. Returns the exit status. */
    int (*run)(int argc, char **argv);
};

extern const struct subcommand mount_subcommand;
extern const struct subcommand unmount_subcommand;
extern const struct subcommand import_subcommand;
extern const struct subcommand export_subcommand;
extern const struct subcommand copy_subcommand;
extern const struct subcommand shell_subcommand;
extern const struct subcommand backup_subcommand;
extern const struct subcommand check_subcommand;
extern const struct subcommand repair_subcommand;
extern const struct subcommand dump_subcommand;
extern const struct subcommand escape_subcommand;
extern const struct subcommand unescape_subcommand;

/* Whether the arguments, from the program's name on, are those that mount(8) passes: DATA MNT -o OPTIONS. */
bool mount_is_implied(int argc, char **argv);

/* Prints "cellfs: MESSAGE" on standard error, and returns STATUS_FAILED. */
int cli_fail(const char *format, ...) PRINTF_LIKE(1);

/* The same, followed by the subcommand's usage line; returns STATUS_USAGE. */
int cli_usage(const struct subcommand *subcommand, const char *format, ...) PRINTF_LIKE(2);

/* These end in cli_usage, and suggest the nearest flag. The second is for the flag that getopt_long has just
 * refused. */
int cli_refuse_flag(const struct subcommand *subcommand, const char *flag);
int cli_refuse_parsed_flag(const struct subcommand *subcommand, char **argv);
