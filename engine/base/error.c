#include "engine/base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "engine/base/utf8.h"

#define ELLIPSIS "..."

/* Ends the message with an ellipsis, after a whole character, so that it takes at most `size` bytes. */
static void shorten(struct error *err, size_t size)
{
    const struct slice kept = utf8_head(slice_of(err->message), size - sizeof ELLIPSIS);
    memcpy(err->message + kept.len, ELLIPSIS, sizeof ELLIPSIS);
}

static __attribute__((format(printf, 2, 0))) void set_message(struct error *err, const char *format,
                                                              va_list args)
{
    if ((size_t)vsnprintf(err->message, sizeof err->message, format, args) >= sizeof err->message)
        shorten(err, sizeof err->message);
}

/* Appends ": cause". A long message is shortened first, so that the cause still fits. */
static void append_cause(struct error *err, const char *cause)
{
    const size_t limit = sizeof err->message - strlen(": ") - MIN(strlen(cause), sizeof err->message / 2);
    if (strlen(err->message) >= limit)
        shorten(err, limit);
    const size_t used = strlen(err->message);
    if (used + (size_t)snprintf(err->message + used, sizeof err->message - used, ": %s", cause) >=
        sizeof err->message)
        shorten(err, sizeof err->message);
}

void error_describe(struct error *err, int code, enum reason reason, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    set_message(err, format, args);
    va_end(args);
    err->code = code;
    err->reason = reason;
}

int error_system(struct error *err, int code, const char *format, ...)
{
    char cause[128];
    va_list args;
    va_start(args, format);
    set_message(err, format, args);
    va_end(args);
    append_cause(err, strerror_r(-code, cause, sizeof cause));
    err->code = code;
    err->reason = REASON_NONE;
    return code;
}

int error_append(struct error *err, const char *format, ...)
{
    char addition[sizeof err->message];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(addition, sizeof addition, format, args);
    va_end(args);
    const struct error before = *err;
    error_describe(err, before.code, before.reason, "%s%s", before.message, addition);
    return err->code;
}

int error_prefix(struct error *err, const char *format, ...)
{
    const struct error cause = *err;
    va_list args;
    va_start(args, format);
    set_message(err, format, args);
    va_end(args);
    append_cause(err, cause.message);
    return err->code;
}
