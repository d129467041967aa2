/* The one table of commands, from which they are run, explained, completed and listed in the manual. */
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

/* NULL past the last, or for an unknown name. */
const struct command *command_at(size_t index);
const struct command *command_find(struct slice name);

/* Describes the refusal of an unknown name, with the nearest known one: EINVAL. */
int command_unknown(struct slice name, struct error *err);

/* A reply that ends like this waits for an answer. */
#define QUESTION_ENDING "(y/n)?\n"

enum answer {
    ANSWER_YES,
    ANSWER_NO,
    ANSWER_BLANK, /* it counts as no */
    ANSWER_OTHER,
};

enum answer answer_parse(struct slice line);
