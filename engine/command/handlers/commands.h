/* The one table of commands, from which they are run, explained, completed and listed in the manual. */
#pragma once

#include "engine/command/call/command.h"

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
