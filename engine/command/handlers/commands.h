/* The table of all commands. Dispatch, help, completion and the manual are all driven by it. */
#pragma once

#include "engine/command/call/command.h"

/* These functions return NULL for an index past the last command, or for an unknown name. */
const struct command *command_at(size_t index);
const struct command *command_find(struct slice name);

/* Refuses an unknown command with EINVAL, and suggests a similar name. */
int command_unknown(struct slice name, struct error *err);

/* A reply with this ending is a question, and the session waits for the answer. */
#define QUESTION_ENDING "(y/n)?\n"

enum answer {
    ANSWER_YES,
    ANSWER_NO,
    ANSWER_BLANK, /* A blank line counts as no. */
    ANSWER_OTHER,
};

enum answer answer_parse(struct slice line);
