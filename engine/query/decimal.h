/* Tells a number in a file from other text. */
#pragma once

#include "engine/base/slice.h"

/* An optional sign, digits with an optional point, and an optional exponent, of any size. */
bool is_decimal(struct slice text);
