#include "tools/cli.h"

#include <stdarg.h>
#include <stdio.h>

static __attribute__((format(printf, 1, 0))) void complain(const char *format, va_list arguments)
{
    fflush(stdout);
    fputs("cellfs: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

int cli_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    return STATUS_FAILED;
}

int cli_usage(const struct subcommand *subcommand, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    fprintf(stderr, "usage: cellfs %s %s\n", subcommand->name, subcommand->arguments);
    return STATUS_USAGE;
}
