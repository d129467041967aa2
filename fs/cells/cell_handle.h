/* Opens a cell, and serves the requests on it. */
#pragma once

#include "fs/request/lookup.h"

/* Opens the cell at `at` with the request's flags. ENOENT if there is no such cell and none is to be made. */
MUST_CHECK int open_cell_open(struct request *request, const struct location *at);
