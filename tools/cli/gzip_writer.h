/* Compresses bytes into a file, in gzip's format. */
#pragma once

#include "engine/base/slice.h"

struct gzip_writer;

/* The descriptor stays the caller's. Returns NULL if memory ran out. */
struct gzip_writer *gzip_writer_new(int fd);

/* These functions return false, with errno set, if a write failed. */
MUST_CHECK bool gzip_writer_add(struct gzip_writer *writer, struct slice bytes);
MUST_CHECK bool gzip_writer_finish(struct gzip_writer *writer);

/* Unless the writer was finished, its file lacks the trailer, so that gzip reports it as cut short. */
void gzip_writer_free(struct gzip_writer *writer);
