#pragma once

#include <sys/types.h>

/* The process that sent a command. Its user's rights come from the call's identity, not from this struct. */
struct sender {
    /* A SPLITS_FILE is looked up from this process's working directory and root, but is read with the rights
     * of our own program. Set this only if the process runs as the same user as we do. With 0, SPLITS_FILE is
     * refused with EACCES. */
    pid_t process;
};
