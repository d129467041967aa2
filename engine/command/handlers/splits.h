/* Works out the keys at which `create` cuts a new table into regions. */
#pragma once

#include "engine/command/call/invocation.h"

enum split_option {
    SPLIT_KEYS,
    SPLIT_FILE,
    SPLIT_REGION_COUNT,
    SPLIT_ALGORITHM,
    SPLIT_OPTION_COUNT,
};

extern const char *const split_option_names[SPLIT_OPTION_COUNT];

/* Adds the split keys to `keys` as slices, using whichever options are not NULL. The keys' bytes are
 * allocated in the invocation's arena. */
MUST_CHECK int splits_read(struct invocation *invocation,
                           const struct value *const options[SPLIT_OPTION_COUNT], struct buffer *keys);
