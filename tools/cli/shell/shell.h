/* The parts of `cellfs shell`, which is a client of a mount's .ctl like any other. */
#pragma once

#include <signal.h>

#include "engine/command/syntax/syntax.h"

/* ---- control.c ---- */

/* An open .ctl, whose replies go to standard output and whose errors go to standard error. */
struct control {
    int fd;
    unsigned terminal_columns;                /* to align the columns of cells; 0 leaves them as they come */
    const volatile sig_atomic_t *interrupted; /* once it is set, the replies are left unread; may be NULL */

    /* How the last input fared. */
    bool refused; /* a command failed, and the mount said why */
    bool asked;   /* the replies ended with a question */
};

/* These say why they fail, and return an exit status. */
int control_open(struct control *control, const char *directory);

/* Sends input and prints the replies to it. */
int control_send(struct control *control, struct slice input);

void control_close(struct control *control);

/* Reads a line of input ahead of the daemon, for where its commands end and what they are. Returns their
 * `enum command_flag`s together, or -1 for bad syntax, which the daemon will explain. `exit N` sets
 * `*exit_status`. */
int shell_preview_line(struct parser *parser, struct slice line, int *exit_status);

/* Returns an exit status, and explains why if the input ends inside a command. */
int shell_preview_end(struct parser *parser);

/* ---- prompt.c ---- */

int prompt_run(const char *directory);

/* ---- editor.c, or without libedit plain_editor.c ---- */

struct editor;

/* NULL if memory ran out. */
struct editor *editor_open(const char *directory);
void editor_close(struct editor *editor);

/* Adds what the user enters to `command`, which holds the earlier lines of the same command. Returns false at
 * the end of input, or if a signal came. */
bool editor_read(struct editor *editor, const char *prompt, struct buffer *command);

void editor_remember(struct editor *editor, const char *command);

/* ---- complete.c ---- */

/* Adds to `matches`, each with a NUL after it, the words that could stand at the end of `typed`. Returns the
 * part of that word which is there already. */
struct slice shell_complete(const char *directory, struct slice typed, struct buffer *matches);
