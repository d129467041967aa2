/* The processes that share a file open for writing, and what it means when one of them closes it. */
#pragma once

#include "fs/request.h"

#define WRITERS_KEPT 8

struct writers {
    pid_t opener;
    pid_t recent[WRITERS_KEPT]; /* a ring of the processes that wrote */
    size_t count;
    bool closed_last; /* the latest thing to happen was a close */
};

enum closing {
    CLOSING_OTHER,            /* by a process that only inherited it */
    CLOSING_OPENER,           /* by the process that opened it */
    CLOSING_KILLED,           /* by the death of that process, or of one that wrote */
    CLOSING_KILLED_BYSTANDER, /* by the death of any other */
};

void writers_init(struct writers *writers, pid_t opening_thread);
void writers_add(struct writers *writers, pid_t thread);
enum closing writers_closing(const struct writers *writers, const struct request *flush);

/* Whether the file seems closed for good, though its RELEASE never came. */
bool writers_have_left(const struct writers *writers, struct fs *fs, uint64_t inode);
