#pragma once

#include <sys/types.h>

/* The process that sent the bytes. The call's identity says what its user may do. */
struct sender {
    /* SPLITS_FILE is read with the rights of this program, and found as this process would find it: from its
     * working directory and its root. So name a process only if it runs as the user that this program runs
     * as. With 0 the option is refused (EACCES). */
    pid_t process;
};
