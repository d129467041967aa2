/* Temporary files hold data that is too large for memory. */
#pragma once

/* Returns $TMPDIR, but only if it is absolute, because a daemon leaves its working directory. The default is
 * /var/tmp, because /tmp is often kept in memory. */
const char *temporary_directory(void);

/* Returns the descriptor of a new file without a name, or a negative errno. */
int temporary_file(const char *directory);
