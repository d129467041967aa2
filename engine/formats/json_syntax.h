/* The reader and the writer of JSON share these definitions. */
#pragma once

#include "engine/base/slice.h"

#define BASE64_OPENING "{\"base64\":\""
#define BASE64_CLOSING "\"}"

/* The first array has the letter of each short escape, and the second the byte that the letter stands for. */
static const char escape_letters[] = "\"\\bfnrt/";
static const char escaped_bytes[] = "\"\\\b\f\n\r\t/";

static inline bool needs_escape(uint8_t byte)
{
    return byte < ' ' || byte == '"' || byte == '\\';
}
