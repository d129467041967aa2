#pragma once

#include "engine/query/output.h"
#include "fs/request.h"

/* Opens `node` as a file that reads as the output, which it takes over even if it fails. */
MUST_CHECK int scan_open_output(struct request *request, struct node *node, struct output *output);
