/* How far an output or an import has come. It holds no pointer, so it can be handed to another process. */
#pragma once

#include <stdint.h>

#include "engine/base/error.h"

struct progress {
    uint64_t rows;          /* produced or taken so far */
    uint64_t expired_cells; /* of an import that is committed: those that arrived already expired */
    uint32_t percent;       /* of an output: a rough share of the key range that is done */
    /* A code other than 0 is the failure that ended it. With 0, the message is the closing one of an import
     * that is committed, and otherwise empty. */
    struct error outcome;
};
