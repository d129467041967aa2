/* What the reader and the writer of JSON share. */
#pragma once

#include "engine/base/slice.h"

#define BASE64_OPENING "{\"base64\":\""
#define BASE64_CLOSING "\"}"

/* Each short escape's letter, and at the same place the byte that it stands for. */
static const char escape_letters[] = "\"\\bfnrt/";
static const char escaped_bytes[] = "\"\\\b\f\n\r\t/";

static inline bool needs_escape(uint8_t byte)
{
    return byte < ' ' || byte == '"' || byte == '\\';
}
