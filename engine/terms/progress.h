/* Says how far an output or an import has come. The struct holds no pointer, so that an ioctl can return
 * it. */
#pragma once

#include <stdint.h>

#include "engine/base/error.h"

struct progress {
    uint64_t rows;          /* This many rows were produced or read so far. */
    uint64_t expired_cells; /* This many cells of a committed import had expired when they arrived. */
    uint32_t percent;       /* The rough share of its key range that an output has scanned. */
    /* If the code is not 0, this is the failure that ended the work. Otherwise the message is empty, or is
     * the summary of a committed import. */
    struct error outcome;
};
