/* The build runs this program. It copies the source of a man page from standard input to standard output,
 * with the table of commands in place of the line "; COMMANDS". */
#include <stdio.h>
#include <stdlib.h>

#include "engine/command/handlers/commands.h"

/* Escapes what scdoc would take for markup. */
static void print_text(const char *text)
{
    for (const char *at = text; *at; at++) {
        if (strchr("\\*_", *at) || (at == text && *at == '['))
            putchar('\\');
        putchar(*at);
    }
}

static void print_examples(const char *examples)
{
    (void)fputs("\t```\n\t", stdout);
    for (const char *at = examples; *at; at++) {
        if (*at == '\\')
            putchar('\\');
        putchar(*at);
        if (*at == '\n')
            putchar('\t');
    }
    puts("\n\t```\n");
}

static void print_commands(void)
{
    const char *group = "";
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++) {
        if (strcmp(command->group, group) != 0)
            printf("## %s\n\n", command->group);
        group = command->group;
        putchar('*');
        print_text(command->name);
        (void)fputs(*command->arguments ? "* " : "*", stdout);
        print_text(command->arguments);
        (void)fputs("\n\t", stdout);
        print_text(command->help);
        puts("\n");
        print_examples(command->examples);
    }
}

int main(void)
{
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        if (strcmp(line, "; COMMANDS\n") == 0)
            print_commands();
        else
            (void)fputs(line, stdout);
    }
    free(line);
    return ferror(stdin) || fflush(stdout) != 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
