/* Decompresses a gzip file that arrives in pieces. Files joined with `cat` are read to their end. */
#pragma once

#include "engine/base/buffer.h"

struct gunzip;

/* Takes a final ".gz", in any letter case, off the name, and returns whether there was one. */
bool gzip_name_trim(struct slice *name);

MUST_CHECK int gunzip_open(struct gunzip **out, struct error *err);

/* Consumes bytes from the front of `*input`. Returns 1 with some decompressed content, which is valid until
 * the next call, or 0 when more input is needed. */
MUST_CHECK int gunzip_next(struct gunzip *gunzip, struct slice *input, struct slice *content,
                           struct error *err);

/* Call this at the end of the file. It fails if the file ends before its checksum. */
MUST_CHECK int gunzip_finish(const struct gunzip *gunzip, struct error *err);
void gunzip_close(struct gunzip *gunzip);
