/* The process that holds a store open and serves its entrances. */
#pragma once

#include "tools/daemon/options.h"

/* Returns an exit status, having printed any failure: in the foreground when the mount ends, and otherwise
 * once it answers. No thread may be running. */
int daemon_run(const char *address, const char *mount_point, const struct daemon_options *options,
               bool foreground);
