/* What libFuzzer calls, and how a target says that a promise is broken. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "engine/base/slice.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(promise) ((promise) ? (void)0 : (fputs("broken: " #promise "\n", stderr), abort()))
