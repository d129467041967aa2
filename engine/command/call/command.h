/* Describes one command: its name, its handler, its arguments and its help. */
#pragma once

#include "engine/base/buffer.h"

struct invocation;

enum command_flag {
    COMMAND_CHANGES = 1,
    COMMAND_ON_TABLE = 2,  /* Its first argument is a table, which a table's own session leaves out. */
    COMMAND_OR_REGION = 4, /* Its first argument may also be a region. */
    COMMAND_QUEUES = 8,    /* It has no reply, and may share one call to the store with its neighbours. */
    COMMAND_STREAMS = 16,  /* Its reply may be long, and is best read before the next command is sent. */
    COMMAND_EXITS = 32,
    COMMAND_ASKS = 64, /* Its reply may be a question, which the next line answers. */
};

#define ANY_NUMBER UINT8_MAX

struct command {
    const char *name;
    const char *group; /* The commands of a group are next to each other in the table. */
    int (*handler)(struct invocation *invocation);
    /* If several commands share the handler, this tells it which is meant. It is an enum admin_verb, for
     * example. */
    unsigned variant;
    unsigned flags;
    uint8_t min_arguments; /* Neither number counts the table of COMMAND_ON_TABLE. */
    uint8_t max_arguments;
    const char *arguments;
    const char *help; /* The help is full sentences without line breaks. */
    /* There is one example on each line. They use a table `users` with the family `info`. */
    const char *examples;
};
