/* Describes one command: its name, its handler, its arguments and its help. */
#pragma once

#include "engine/base/buffer.h"

struct invocation;

enum command_flag {
    COMMAND_CHANGES = 1,
    COMMAND_ON_TABLE = 2,  /* its first argument is a table, which a table's session leaves out */
    COMMAND_OR_REGION = 4, /* that may also be a region */
    COMMAND_QUEUES = 8,    /* it replies nothing, and may join its neighbours in one call to the store */
    COMMAND_STREAMS = 16,  /* its reply is best read before the next command is sent */
    COMMAND_EXITS = 32,
    COMMAND_ASKS = 64, /* its reply may be a question, which the next line answers */
};

#define ANY_NUMBER UINT8_MAX

struct command {
    const char *name;
    const char *group; /* the commands of a group stand together */
    int (*run)(struct invocation *invocation);
    unsigned flags;
    uint8_t min_arguments; /* not counting the table of COMMAND_ON_TABLE */
    uint8_t max_arguments;
    const char *arguments;
    const char *help;     /* sentences on one line */
    const char *examples; /* one a line, on a table `users` with the family `info` */
};
