#pragma once

#include "engine/query/output.h"
#include "fs/request.h"

/* Opens `node` as a file that reads as that output. On a worker alone. */
MUST_CHECK int scan_open_output(struct request *request, struct node *node, const char *table,
                                const char *terms, enum output_kind kind);
