/* What makes a process a daemon: leaving the terminal, signals, the log, and telling others that it is ready.
 */
#pragma once

#include <stdbool.h>

struct daemon_process {
    int stop_fd;  /* readable once a signal asks it to stop */
    int ready_fd; /* leads to the waiting parent; -1 in the foreground */
};

/* Returns true in the process that is to serve. Otherwise `status` is the exit status: a failure, or in the
 * parent the news that the child is ready. */
bool daemon_process_begin(struct daemon_process *process, bool foreground, int *status);

/* Until this call a signal ends the process at once, as it should while that waits for a store. */
void daemon_process_catch_signals(void);

/* Lets the parent return, or in the foreground tells systemd if that is listening. */
void daemon_process_ready(struct daemon_process *process);

/* To standard error, or to syslog once the terminal is left. Any thread. */
void daemon_log(const char *line);
