/* Reading a store file's bytes. Only so many files are open at once, however many there are. */
#pragma once

#include "engine/lsm/file/file.h"

/* Sets up a zeroed pool, all but its cache. A NULL `env` is the machine's own. Call disk_free also after a
 * failure. */
MUST_CHECK int file_pool_init(struct file_pool *pool, const struct env *env, const char *path, bool read_only,
                              struct error *err);

MUST_CHECK int file_read(struct file *file, uint64_t offset, void *to, size_t len, struct error *err);

/* Returns the bytes from within `ahead`, which reads more each time that it has to read. They last until the
 * next use of it. */
MUST_CHECK int file_read_ahead(struct file *file, struct readahead *ahead, uint64_t offset, size_t len,
                               struct slice *bytes, struct error *err);

/* Hands the whole file to `take`, unless that is NULL, and at the end fails if it is not what was written. */
MUST_CHECK int file_read_all(struct file *file,
                             int (*take)(void *context, struct slice piece, struct error *err), void *context,
                             struct error *err);

/* For a file that nobody reads any more. */
void file_close(struct file *file);
