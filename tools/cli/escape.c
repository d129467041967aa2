/* `cellfs escape` and `cellfs unescape` convert between keys and file names. */
#include <stdio.h>
#include <stdlib.h>

#include "engine/base/text/spelling.h"
#include "engine/command/syntax/quote.h"
#include "tools/cli/cli.h"

/* A converter adds the converted key or name to `out`, and returns an exit status. */
typedef int converter(struct buffer *out, struct slice text);

static int to_name(struct buffer *out, struct slice key)
{
    spelling_add(out, key, ESCAPE_ROW);
    return STATUS_OK;
}

static int to_quoted(struct buffer *out, struct slice key)
{
    command_quote(out, key);
    return STATUS_OK;
}

static int to_key(struct buffer *out, struct slice name)
{
    if (spelling_parse(out, name, ESCAPE_ROW) == SPELLING_SHORTENED)
        return cli_fail("%s is a shortened name; 'getfattr -n user.key' on its file gives the whole key",
                        SHOWN(name));
    buffer_clear(out);
    unescape_bytes(out, name);
    return STATUS_OK;
}

static int to_quoted_key(struct buffer *out, struct slice name)
{
    struct buffer key = {0};
    const int status = to_key(&key, name);
    command_quote(out, buffer_slice(&key));
    out->failed |= key.failed;
    buffer_free(&key);
    return status;
}

static int print_converted(converter *convert, struct slice text, struct buffer *line)
{
    buffer_clear(line);
    const int status = convert(line, text);
    if (status != STATUS_OK)
        return status;
    buffer_add_byte(line, '\n');
    if (line->failed)
        return cli_fail("out of memory");
    fwrite(line->data, 1, line->len, stdout);
    return STATUS_OK;
}

static int convert_lines(converter *convert, struct buffer *out)
{
    char *line = NULL;
    size_t capacity = 0;
    int status = STATUS_OK;
    for (ssize_t len; status == STATUS_OK && (len = getline(&line, &capacity, stdin)) >= 0;)
        status = print_converted(convert, slice_chomp(slice_at(line, (size_t)len)), out);
    if (ferror(stdin))
        status = cli_fail("standard input: %s", strerror(errno));
    free(line);
    return status;
}

/* `operands` ends with NULL. A lone word that looks like an option is an operand, since it may be a key. */
static int convert_operands(const struct subcommand *subcommand, converter *convert, char **operands)
{
    if (operands[0] && operands[1] && strncmp(operands[0], "--", 2) == 0) {
        if (operands[0][2] != '\0')
            return cli_refuse_flag(subcommand, operands[0]);
        operands++;
    }
    if (operands[0] && operands[1])
        return cli_usage(subcommand, "too many arguments; give several as lines on standard input");
    struct buffer out = {0};
    const int status =
        operands[0] ? print_converted(convert, slice_of(operands[0]), &out) : convert_lines(convert, &out);
    buffer_free(&out);
    return status;
}

static int run_escape(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "--quote") == 0)
        return convert_operands(&escape_subcommand, to_quoted, argv + 2);
    return convert_operands(&escape_subcommand, to_name, argv + 1);
}

static int run_unescape(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "--quote") == 0)
        return convert_operands(&unescape_subcommand, to_quoted_key, argv + 2);
    return convert_operands(&unescape_subcommand, to_key, argv + 1);
}

const struct subcommand escape_subcommand = {
    .name = "escape",
    .arguments = "[--quote] [--] [KEY]",
    .summary = "Print the file name of a key",
    .help = "Prints the file name of a row key, or of a whole FAMILY:QUALIFIER. Without KEY\n"
            "it converts each line of standard input.\n\n"
            "  --quote   print a double-quoted string instead, which stays one argument of a\n"
            "            command whatever it holds\n\n"
            "Example:\n"
            "  cat \"mnt/default/pages/$(cellfs escape -- example.org/index)/cf:title\"\n"
            "  echo \"add words $(cellfs escape --quote -- \"$word\") cf:n\" > mnt/.ctl\n",
    .flags = {"--quote", "--"},
    .run = run_escape,
};

const struct subcommand unescape_subcommand = {
    .name = "unescape",
    .arguments = "[--quote] [--] [NAME]",
    .summary = "Print the key of a file name",
    .help = "Prints the key that a file name stands for. Without NAME it converts each line\n"
            "of standard input.\n\n"
            "  --quote   print the key as a double-quoted string, which stays one argument\n"
            "            of a command whatever it holds\n\n"
            "Example:\n"
            "  ls mnt/default/pages | cellfs unescape\n"
            "  cellfs unescape --quote < .scan/until=7d/keys | sed 's/^/get /' > gets.hbase\n",
    .flags = {"--quote", "--"},
    .run = run_unescape,
};
