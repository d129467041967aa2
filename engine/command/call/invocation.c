#include "engine/command/call/invocation.h"

#include <inttypes.h>

#include "engine/base/escape.h"
#include "engine/base/text/number.h"
#include "engine/base/text/suggest.h"

#define NUMBER_BYTES_MAX 40

int argument_text(struct invocation *invocation, const struct value *value, const char *what,
                  struct slice *out)
{
    if (!value)
        return 0;
    if (!value_is_text(value))
        return refuse(invocation, value, "%s must be a word or a string, not a %s", what,
                      value->kind == VALUE_LIST ? "list" : "hash");
    *out = value->text;
    return 0;
}

struct slice argument_digits(struct invocation *invocation, const struct value *value)
{
    const struct slice text = value->text;
    if (value->kind != VALUE_WORD || text.len > NUMBER_BYTES_MAX || !memchr(text.data, '_', text.len))
        return text;
    uint8_t *digits = arena_alloc(invocation->arena, text.len);
    size_t len = 0;
    for (size_t i = 0; digits && i < text.len; i++)
        if (text.data[i] != '_')
            digits[len++] = text.data[i];
    int64_t number;
    return digits && parse_int64(slice_at(digits, len), &number) ? slice_at(digits, len) : text;
}

int argument_number(struct invocation *invocation, const struct value *value, const char *what, int64_t min,
                    int64_t max, int64_t *out)
{
    struct slice text = {0};
    const int rc = argument_text(invocation, value, what, &text);
    if (rc < 0 || !value)
        return rc;
    if (!parse_int64(argument_digits(invocation, value), out))
        return refuse(invocation, value, "%s must be a whole number within 64 bits, not '%s'", what,
                      SHOWN(text));
    if (*out < min)
        return refuse(invocation, value, "%s must be at least %" PRId64, what, min);
    if (*out > max)
        return refuse(invocation, value, "%s must be at most %" PRId64, what, max);
    return 0;
}

int argument_boolean(struct invocation *invocation, const struct value *value, const char *what, bool *out)
{
    if (!value)
        return 0;
    if (!value_is_text(value) || !(keyword_is(value->text, "true") || keyword_is(value->text, "false")))
        return refuse(invocation, value, "%s must be true or false", what);
    *out = keyword_is(value->text, "true");
    return 0;
}

int argument_timestamp(struct invocation *invocation, const struct value *value, int64_t *out)
{
    struct slice text = {0};
    const int rc = argument_text(invocation, value, "a timestamp", &text);
    if (rc < 0 || !value)
        return rc;
    if (!parse_timestamp(argument_digits(invocation, value), out) || *out < 0)
        return refuse(
            invocation, value,
            "'%s' is no timestamp: give milliseconds since 1970 or a time like 2024-05-01T10:20:30; "
            "text with spaces goes in quotes",
            SHOWN(text));
    return 0;
}

static int keep_name(struct invocation *invocation, struct slice name, const char **out)
{
    *out = arena_text(invocation->arena, name);
    return *out ? 0 : error_no_memory(&invocation->call->error);
}

int argument_table(struct invocation *invocation, const struct value *value, const char **out)
{
    struct slice text = {0};
    struct table_name name;
    int rc = argument_text(invocation, value, "the table", &text);
    if (rc < 0 || !value)
        return rc;
    rc = blame(invocation, value, table_name_parse(text, &name, &invocation->call->error));
    return rc < 0 ? rc : keep_name(invocation, slice_of(name.full), out);
}

int argument_name(struct invocation *invocation, const struct value *value,
                  int (*check)(struct slice name, struct error *err), const char **out)
{
    struct slice text = {0};
    int rc = argument_text(invocation, value, "the name", &text);
    if (rc < 0 || !value)
        return rc;
    rc = blame(invocation, value, check(text, &invocation->call->error));
    return rc < 0 ? rc : keep_name(invocation, text, out);
}

static int refuse_option(struct invocation *invocation, const struct value *key, const char *const names[],
                         size_t count)
{
    struct suggestion nearest = {.word = key->text};
    for (size_t i = 0; i < count; i++)
        if (names[i])
            suggestion_consider(&nearest, names[i]);
    if (nearest.best)
        return refuse(invocation, key, "unknown option %s; did you mean %s?", SHOWN(key->text), nearest.best);
    return refuse(invocation, key, "unknown option %s; see `help %s`", SHOWN(key->text),
                  invocation->command->name);
}

int argument_options(struct invocation *invocation, const struct value *hash, const char *const names[],
                     size_t count, const struct value *found[])
{
    if (!hash)
        return 0;
    if (hash->kind != VALUE_HASH)
        return refuse(invocation, hash, "expected options, as in {NAME => value}; usage: %s %s",
                      invocation->command->name, invocation->command->arguments);
    for (const struct value *key = hash->items; key; key = key->next) {
        size_t i = 0;
        while (i < count && !(names[i] && keyword_is(key->text, names[i])))
            i++;
        if (i == count)
            return refuse_option(invocation, key, names, count);
        if (found[i])
            return refuse(invocation, key, "%s is given twice", names[i]);
        found[i] = key->paired;
    }
    return 0;
}

int argument_check_end(struct invocation *invocation)
{
    const struct command *command = invocation->command;
    if (!invocation->next)
        return 0;
    return refuse(invocation, invocation->next, "too many arguments; usage: %s %s", command->name,
                  command->arguments);
}

int argument_column(struct invocation *invocation, const struct value *value, struct column *out)
{
    struct slice text = {0};
    const int rc = argument_text(invocation, value, "the column", &text);
    if (rc < 0 || !value)
        return rc;
    *out = column_parse(text);
    return 0;
}

int argument_cell_address(struct invocation *invocation, struct slice *row, struct column *column)
{
    int rc = argument_text(invocation, take(invocation), "the row", row);
    if (rc == 0)
        rc = argument_column(invocation, take(invocation), column);
    column->scope = SCOPE_COLUMN;
    return rc;
}

int invocation_flush_reply(struct invocation *invocation)
{
    struct error *err = &invocation->call->error;
    const int rc = reply_flush(invocation->reply, err);
    if (rc == 0 || !(invocation->command->flags & COMMAND_CHANGES))
        return rc;
    /* Say that the change was made. A caller who thought it had failed might make it a second time. */
    error_outcome_unknown(err);
    return error_prefix(err, "the command was carried out, but its reply is lost");
}

void reply_add_counter(struct buffer *out, int64_t number)
{
    buffer_add_text(out, "COUNTER VALUE = ");
    format_int64(out, number);
    buffer_add_byte(out, '\n');
}

void reply_add_row_count(struct buffer *out, uint64_t rows)
{
    buffer_printf(out, "%" PRIu64 " row(s)\n", rows);
}

bool argument_is_implied_table(const struct invocation *invocation, const struct value *value)
{
    const char *table = invocation->implied_table;
    return table && value_is_text(value) &&
           (slice_is(value->text, table) || slice_is(value->text, table_shown_name(table)));
}
