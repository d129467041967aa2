/* The calls that tests make. */
#pragma once

#include "engine/base/call.h"

/* The fields of a call that may do everything. */
#define ALLOWED .identity = &identity_self, .sees_scratch = true

/* A store with these options lets this user read it, and change nothing. */
#define OPEN_TO_READERS .access = {.allow_other = true, .umask = 022}
static const struct identity mere_reader = {.kind = IDENTITY_USER, .uid = 61000};
