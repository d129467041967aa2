/* Says how far an output or an import has come. The struct holds no pointer, so that an ioctl can return
 * it. */
#pragma once

#include <stdint.h>

#include "engine/base/error.h"

struct progress {
    uint64_t rows;          /* This many rows were produced or read so far. */
    uint64_t expired_cells; /* This many cells of a committed import had expired when they arrived. */
    uint32_t percent;       /* An output has done about this share of its key range. */
    /* A code other than 0 is the failure that ended the work. With the code 0, the message is the closing
     * message of a committed import, or else empty. */
    struct error outcome;
};
