/* Files for what is too large to hold in memory. */
#pragma once

/* $TMPDIR if it is absolute, since a daemon leaves its working directory. Otherwise /var/tmp, since /tmp is
 * often memory. */
const char *temporary_directory(void);

/* Returns the descriptor of a new file without a name, or a negative errno. */
int temporary_file(const char *directory);
