/* What /proc tells about the process behind a request. The kernel names a thread, and names it 0 if it lies
 * outside our pid namespace; nothing is known about that one. Any thread. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Keeps one file of /proc open, since the same process tends to be asked about again. */
struct process_probe {
    pthread_mutex_t mutex; /* guards the two fields below */
    pid_t thread;          /* 0 if no file is open */
    int fd;
};

void process_probe_init(struct process_probe *probe);
void process_probe_free(struct process_probe *probe);

pid_t process_of_thread(pid_t thread);
bool process_has_thread(pid_t process, pid_t thread);

/* The signal for which the thread, which runs as `uid`, is closing its files; SIGKILL if it cannot be told
 * which, and 0 if there is none. */
int process_fatal_signal(struct process_probe *probe, pid_t thread, uid_t uid);

/* Whether it still has a descriptor of the file with this inode number. */
bool process_holds(struct process_probe *probe, pid_t thread, uint64_t inode);

/* Whether a signal waits for the thread that should end its call: SIGINT or a fatal one, and unless it is
 * `closing`, the others by which a program is told to give up. */
bool process_is_told_to_stop(pid_t thread, bool closing);
