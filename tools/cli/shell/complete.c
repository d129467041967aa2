/* Finds the words that could come next at the prompt. The names are looked up in the mount itself. */
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <sys/xattr.h>

#include "engine/command/handlers/commands.h"
#include "engine/model/names.h"
#include "tools/cli/shell/shell.h"

#define ATTRIBUTE_BYTES_MAX (64 * KIB)

/* This is the command that is being typed. It is seldom valid yet, so its words are found without the
 * parser. */
struct typing {
    struct slice name;
    struct slice first_argument;
    struct slice word; /* This is the last word, which may be empty. */
    size_t position;   /* This is the index of the last word. The command's name has 0. */
    uint8_t quote;     /* The quote character that opens the last word, or 0. */
};

static void end_word(struct typing *typing)
{
    if (typing->word.len == 0)
        return;
    if (typing->position == 0)
        typing->name = typing->word;
    else if (typing->position == 1)
        typing->first_argument = typing->word;
    typing->position++;
}

static struct typing typing_of(struct slice typed)
{
    struct typing typing = {.word = slice_head(typed, 0)};
    for (size_t at = 0; at < typed.len; at++) {
        const uint8_t byte = typed.data[at];
        if (typing.quote ? byte != typing.quote : !strchr(" \t\n,;'\"()[]{}=>", byte)) {
            typing.word.len++;
            continue;
        }
        end_word(&typing);
        typing.quote = !typing.quote && (byte == '\'' || byte == '"') ? byte : 0;
        typing.word = slice_at(typed.data + at + 1, 0);
        if (byte == ';')
            typing.position = 0;
    }
    return typing;
}

static void consider(const struct typing *typing, struct slice candidate, const char *ending,
                     struct buffer *matches)
{
    if (candidate.len == 0 || !slice_starts_with(candidate, typing->word) || !utf8_valid(candidate))
        return;
    buffer_add(matches, candidate);
    buffer_add_text(matches, ending);
    buffer_add_byte(matches, '\0');
}

static void consider_commands(const struct typing *typing, struct buffer *matches)
{
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++)
        consider(typing, slice_of(command->name), typing->position == 0 ? " " : "", matches);
}

/* Tries each name in a directory as a completion, with `prefix` before it. A match also closes the quote that
 * the word began with. */
static void consider_entries(const struct typing *typing, const char *path, const char *prefix,
                             struct buffer *matches)
{
    DIR *directory = opendir(path);
    if (!directory)
        return;
    const char ending[] = {(char)typing->quote, '\0'};
    for (const struct dirent *entry; (entry = readdir(directory));) {
        struct table_name name;
        (void)snprintf(name.full, sizeof name.full, "%s%s", prefix, entry->d_name);
        if (entry->d_name[0] != '.')
            consider(typing, slice_of(name.full), ending, matches);
    }
    closedir(directory);
}

static void consider_tables(const struct typing *typing, const char *mount, struct buffer *matches)
{
    DIR *directory = opendir(mount);
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        char path[PATH_MAX];
        char prefix[NAME_MAX + 2];
        (void)snprintf(path, sizeof path, "%s/%s", mount, entry->d_name);
        (void)snprintf(prefix, sizeof prefix, "%s:", entry->d_name);
        const bool implied = strcmp(entry->d_name, DEFAULT_NAMESPACE) == 0 &&
                             !slice_starts_with(typing->word, slice_of(prefix));
        if (entry->d_name[0] != '.')
            consider_entries(typing, path, implied ? "" : prefix, matches);
    }
    closedir(directory);
}

static void consider_families(const struct typing *typing, const char *table_path, struct buffer *matches)
{
    static char families[ATTRIBUTE_BYTES_MAX];
    const ssize_t len = getxattr(table_path, "user.families", families, sizeof families);
    for (struct slice rest = slice_at(families, (size_t)MAX(len, 0)); rest.len > 0;) {
        struct slice family;
        slice_cut(rest, '\n', &family, &rest);
        consider(typing, family, "", matches);
    }
}

static void consider_families_of_argument(const struct typing *typing, const char *mount,
                                          struct buffer *matches)
{
    struct table_name table;
    struct error ignored;
    if (table_name_parse(typing->first_argument, &table, &ignored) < 0)
        return;
    char path[PATH_MAX];
    *strchr(table.full, ':') = '/';
    (void)snprintf(path, sizeof path, "%s/%s", mount, table.full);
    consider_families(typing, path, matches);
}

static void consider_arguments(const struct typing *typing, const struct command *command,
                               const char *directory, struct buffer *matches)
{
    const bool on_table = command->flags & COMMAND_ON_TABLE;
    if (strcmp(command->name, "help") == 0)
        consider_commands(typing, matches);
    else if (getxattr(directory, "user.families", NULL, 0) >= 0)
        consider_families(typing, directory, matches);
    else if (on_table && typing->position == 1)
        consider_tables(typing, directory, matches);
    else if (on_table)
        consider_families_of_argument(typing, directory, matches);
    else if (typing->position == 1 && strcmp(command->arguments, "NAMESPACE") == 0)
        consider_entries(typing, directory, "", matches);
}

struct slice shell_complete(const char *directory, struct slice typed, struct buffer *matches)
{
    const struct typing typing = typing_of(typed);
    const struct command *command = command_find(typing.name);
    if (typing.position == 0)
        consider_commands(&typing, matches);
    else if (command)
        consider_arguments(&typing, command, directory, matches);
    return typing.word;
}
