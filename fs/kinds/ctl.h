/* What the filesystem keeps for `.ctl` between opens. */
#pragma once

#include "fs/state.h"

void last_replies_free(struct fs *fs);
