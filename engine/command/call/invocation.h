/* What the handler of a command is given, and how it reads its arguments. */
#pragma once

#include "engine/command/call/command.h"
#include "engine/command/call/reply.h"
#include "engine/command/call/sender.h"
#include "engine/command/syntax/quote.h"
#include "engine/command/syntax/syntax.h"
#include "engine/store/store.h"

struct listing;
struct question;
struct write_queue;

struct invocation {
    const struct command *command;
    struct store *store;
    const struct sender *sender;
    struct call *call;
    struct arena *arena; /* lasts until the queue has been written */
    struct write_queue *queue;
    struct question *question; /* for a handler that wants a yes before it acts */
    struct command_reply *reply;
    struct buffer *out; /* its tail */

    const char *implied_table; /* of the session, or NULL */
    const char *table;         /* the full name, with COMMAND_ON_TABLE */
    const char *region;        /* if one was named in place of the table */
    const struct value *next;  /* the next argument; their number has been checked */

    struct spot spot;        /* of the command */
    struct spot fault;       /* of the argument that was refused */
    struct listing *listing; /* set by a handler whose reply goes on */
};

/* Refuses an argument with EINVAL. */
#define refuse(invocation, value, ...)                                                                       \
    ((invocation)->fault = (value)->spot, error_set(&(invocation)->call->error, -EINVAL, __VA_ARGS__))

/* Returns `rc`, and if it is a failure, lays that at the value's door. */
static inline int blame(struct invocation *invocation, const struct value *value, int rc)
{
    if (rc < 0)
        invocation->fault = value->spot;
    return rc;
}

/* The next argument, or NULL. */
static inline const struct value *take(struct invocation *invocation)
{
    const struct value *value = invocation->next;
    if (value)
        invocation->next = value->next;
    return value;
}

/* A list's items, or a single value as a list of one: for (v = first_item(x); v; v = next_item(x, v)). */
static inline const struct value *first_item(const struct value *value)
{
    return value->kind == VALUE_LIST ? value->items : value;
}

static inline const struct value *next_item(const struct value *value, const struct value *item)
{
    return item == value ? NULL : item->next;
}

/* Each of these leaves `*out` as it is when `value` is NULL. `what` names the argument in a refusal. */
MUST_CHECK int read_text(struct invocation *invocation, const struct value *value, const char *what,
                         struct slice *out);
MUST_CHECK int read_number(struct invocation *invocation, const struct value *value, const char *what,
                           int64_t min, int64_t max, int64_t *out);
MUST_CHECK int read_boolean(struct invocation *invocation, const struct value *value, const char *what,
                            bool *out);
MUST_CHECK int read_timestamp(struct invocation *invocation, const struct value *value, int64_t *out);
MUST_CHECK int read_table(struct invocation *invocation, const struct value *value, const char **out);
MUST_CHECK int read_column(struct invocation *invocation, const struct value *value, struct column *out);

/* A name that `check` accepts, as a C string. */
MUST_CHECK int read_name(struct invocation *invocation, const struct value *value,
                         int (*check)(struct slice name, struct error *err), const char **out);

/* The text of a word or string; of a number such as 1_000, its digits. */
struct slice without_digit_separators(struct invocation *invocation, const struct value *value);

/* The value for a name in any letter case, or NULL. */
const struct value *hash_get(const struct value *hash, const char *name);

/* `found[i]` gets the value of the option `names[i]` in the hash, which may be NULL. A NULL name is skipped.
 * An unknown or repeated option is refused. */
MUST_CHECK int read_options(struct invocation *invocation, const struct value *hash,
                            const char *const names[], size_t count, const struct value *found[]);

/* Refuses whatever argument is left. */
MUST_CHECK int read_end(struct invocation *invocation);

/* Takes the next two arguments: a row and a column. A family alone is its column with the empty qualifier. */
MUST_CHECK int read_cell_address(struct invocation *invocation, struct slice *row, struct column *column);

/* Whether the value is the name of the session's own table, which should have been left out. */
bool names_implied_table(const struct invocation *invocation, const struct value *value);

/* Moves what was replied so far out of memory, if it is long. A change must have been made by then. */
MUST_CHECK int keep_reply(struct invocation *invocation);

/* The line that ends every listing. */
void reply_row_count(struct buffer *out, uint64_t rows);

void reply_counter(struct buffer *out, int64_t number);
