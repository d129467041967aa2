#include "tools/cli/cli.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "engine/base/text/suggest.h"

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

int cli_refuse_flag(const struct subcommand *subcommand, const char *flag)
{
    struct suggestion nearest = {.word = slice_of(flag)};
    suggestion_consider(&nearest, "--help");
    for (size_t i = 0; i < COUNT_OF(subcommand->flags) && subcommand->flags[i]; i++)
        suggestion_consider(&nearest, subcommand->flags[i]);
    if (nearest.best)
        return cli_usage(subcommand, "unknown flag '%s'; did you mean '%s'?", flag, nearest.best);
    if (subcommand->before_setting && strchr(flag, '='))
        return cli_usage(subcommand, "unknown flag '%s'; did you mean '%s%s'?", flag,
                         subcommand->before_setting, flag + strspn(flag, "-"));
    return cli_usage(subcommand, "unknown flag '%s'", flag);
}

int cli_refuse_parsed_flag(const struct subcommand *subcommand, char **argv)
{
    const char letter[] = {'-', (char)optopt, '\0'};
    const char *last = argv[optind - 1];
    if (optopt != 0 && strncmp(last, "--", 2) == 0 && strchr(last, '='))
        return cli_usage(subcommand, "'%.*s' takes no value", (int)strcspn(last, "="), last);
    return cli_refuse_flag(subcommand, optopt != 0 ? letter : last);
}
