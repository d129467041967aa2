#pragma once

#include <sys/types.h>

/* The process that sent the bytes. The call's identity says what its user may do. */
struct sender {
    /* A SPLITS_FILE is looked up from this process's working directory and root, but is read with the rights
     * of our own program. Set this only if both belong to the same user. With 0, SPLITS_FILE is refused with
     * EACCES. */
    pid_t process;
};
