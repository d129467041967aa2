#include "engine/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append_cause(struct error *err, const char *cause)
{
    const size_t used = strlen(err->message);
    (void)snprintf(err->message + used, sizeof err->message - used, ": %s", cause);
}

void error_describe(struct error *err, int code, enum reason reason, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    (void)vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    err->code = code;
    err->reason = reason;
}

int error_system(struct error *err, int code, const char *format, ...)
{
    char cause[128];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    append_cause(err, strerror_r(-code, cause, sizeof cause));
    err->code = code;
    err->reason = REASON_NONE;
    return code;
}

int error_prefix(struct error *err, const char *format, ...)
{
    const struct error cause = *err;
    va_list args;
    va_start(args, format);
    (void)vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    append_cause(err, cause.message);
    return err->code;
}
