#include "engine/base/system/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char *temporary_directory(void)
{
    const char *directory = secure_getenv("TMPDIR");
    return directory && directory[0] == '/' ? directory : "/var/tmp";
}

int temporary_file(const char *directory)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/.cellfs-XXXXXX", directory) >= (int)sizeof path)
        return -ENAMETOOLONG;
    const int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return -errno;
    unlink(path);
    return fd;
}
