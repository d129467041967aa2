/* Describes one command: its name, its handler, its arguments and its help. */
#pragma once

#include "engine/base/buffer.h"

struct invocation;

enum command_flag {
    COMMAND_CHANGES = 1,
    COMMAND_ON_TABLE = 2,  /* The first argument is a table. A session that is bound to a table omits it. */
    COMMAND_OR_REGION = 4, /* The first argument may also be a region. */
    COMMAND_QUEUES = 8,    /* The command has no reply, and may be batched with adjacent writes. */
    COMMAND_STREAMS = 16,  /* The reply may be long, and is best read before the next command is sent. */
    COMMAND_EXITS = 32,
    COMMAND_ASKS = 64, /* The reply may be a question, which the next line answers. */
};

#define ANY_NUMBER UINT8_MAX

struct command {
    const char *name;
    const char *group; /* The commands of a group are next to each other in the table. */
    int (*handler)(struct invocation *invocation);
    /* Tells a handler that serves several commands which one is meant, for example by an enum admin_verb. */
    unsigned variant;
    unsigned flags;
    uint8_t min_arguments; /* The minimum and maximum do not count the table argument of COMMAND_ON_TABLE. */
    uint8_t max_arguments;
    const char *arguments;
    const char *help; /* The help is full sentences without line breaks. */
    /* There is one example on each line. They use a table `users` with the family `info`. */
    const char *examples;
};
