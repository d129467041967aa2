/* Declares the parts of `cellfs shell`, which is an ordinary client of a mount's .ctl. */
#pragma once

#include <signal.h>

#include "engine/command/syntax/syntax.h"

/* ---- control.c ---- */

/* This is an open .ctl. Its replies go to standard output, and its errors to standard error. */
struct control {
    int fd;
    /* Listings are aligned for this width. With 0 they are printed as they come. */
    unsigned terminal_columns;
    /* Once this flag is set, the replies are left unread. The pointer may be NULL. */
    const volatile sig_atomic_t *interrupted;

    /* These two fields describe the replies to the last input. */
    bool refused; /* A command failed, and the mount said why. */
    bool asked;   /* The replies ended with a question. */
};

/* Opens the .ctl of a mount or a table. It prints any failure, and returns an exit status. */
int control_open(struct control *control, const char *directory);

/* Sends input, prints the replies to it, and returns an exit status. */
int control_send(struct control *control, struct slice input);

void control_close(struct control *control);

/* Parses a line before the daemon does, to learn where its commands end and what they are. Returns their
 * `enum command_flag`s combined, or -1 for bad syntax, which the daemon will explain. `exit N` sets
 * `*exit_status`. */
int shell_preview_line(struct parser *parser, struct slice line, int *exit_status);

/* Returns an exit status, and prints an error if the input has ended inside a command. */
int shell_preview_end(struct parser *parser);

/* ---- prompt.c ---- */

int prompt_run(const char *directory);

/* ---- editor.c, or without libedit plain_editor.c ---- */

struct editor;

/* Returns NULL if memory ran out. */
struct editor *editor_open(const char *directory);
void editor_close(struct editor *editor);

/* Adds what the user enters to `command`, which holds the earlier lines of the same command. Returns false at
 * the end of input, or if a signal came. */
bool editor_read(struct editor *editor, const char *prompt, struct buffer *command);

void editor_remember(struct editor *editor, const char *command);

/* ---- complete.c ---- */

/* Adds to `matches` the completions of the last word of `typed`, each followed by a NUL. Returns the part of
 * that word that is already typed. */
struct slice shell_complete(const char *directory, struct slice typed, struct buffer *matches);
