/* Files whose bytes are made on demand: scan outputs, `.json`, `.schema` and the like.
 *
 * Their size is worked out only when a program asks for it. Until then the kernel believes that the file is
 * endless, and learns the real size from the first short read. A *stream* never has a size. */
#pragma once

#include "engine/export/output.h"
#include "fs/request/open.h"

/* These are the `open` and `measure` of a kind that has `generate`. */
int generated_open(struct request *request, struct node *node);
int generated_measure(struct request *request, struct node *node, struct attributes *attributes);

/* The fields of a kind of file that can only be read, and whose bytes come from `function`. */
#define GENERATED_KIND(function)                                                                             \
    .type = S_IFREG, .is_private = true, .measure = generated_measure, .open = generated_open,               \
    .generate = (function)

/* The `read_pages` of a stream. It refuses, so that programs fall back from sendfile and splice to `read`. */
int stream_refuse_pages(struct request *request, struct buffer *out);
