/* An invocation is one execution of a command. It gives the handler its arguments and takes the reply. */
#pragma once

#include "engine/command/call/command.h"
#include "engine/command/call/reply.h"
#include "engine/command/call/sender.h"
#include "engine/command/syntax/quote.h"
#include "engine/command/syntax/syntax.h"
#include "engine/store/store.h"

struct invocation {
    const struct command *command;
    struct store *store;
    const struct sender *sender;
    struct call *call;
    struct arena *arena; /* Allocations last until the write queue has been written. */
    struct write_queue *queue;
    struct question *question; /* A handler fills this in to ask for confirmation before it acts. */
    struct command_reply *reply;
    struct buffer *out; /* The tail of `reply`, to which the handler adds its text. */

    const char *implied_table; /* The table of the session, or NULL. */
    const char *table;         /* With COMMAND_ON_TABLE, the full name of the table. */
    const char *region;        /* The region, if one was named in place of the table. */
    const struct value *next;  /* The next argument. The number of arguments has been checked. */

    struct input_position position; /* The position of the command. */
    struct input_position fault;    /* The position of the argument that was refused. */
    struct row_printer *printer; /* A handler sets this if the rest of its reply is to be produced later. */
};

/* Refuses an argument with EINVAL. */
#define refuse(invocation, value, ...)                                                                       \
    ((invocation)->fault = (value)->position, error_set(&(invocation)->call->error, -EINVAL, __VA_ARGS__))

/* Returns `rc`. If that is a failure, the error message will point at `value`. */
static inline int blame(struct invocation *invocation, const struct value *value, int rc)
{
    if (rc < 0)
        invocation->fault = value->position;
    return rc;
}

/* Takes the next argument, or returns NULL if there is none. */
static inline const struct value *take(struct invocation *invocation)
{
    const struct value *value = invocation->next;
    if (value)
        invocation->next = value->next;
    return value;
}

/* These functions iterate over a list, and treat a single value as a list of one:
 * for (v = first_item(x); v; v = next_item(x, v)). */
static inline const struct value *first_item(const struct value *value)
{
    return value->kind == VALUE_LIST ? value->items : value;
}

static inline const struct value *next_item(const struct value *value, const struct value *item)
{
    return item == value ? NULL : item->next;
}

/* These functions convert an argument. They leave `*out` unchanged if `value` is NULL. `what` names the
 * argument in an error message. */
MUST_CHECK int argument_text(struct invocation *invocation, const struct value *value, const char *what,
                             struct slice *out);
MUST_CHECK int argument_number(struct invocation *invocation, const struct value *value, const char *what,
                               int64_t min, int64_t max, int64_t *out);
MUST_CHECK int argument_boolean(struct invocation *invocation, const struct value *value, const char *what,
                                bool *out);
MUST_CHECK int argument_timestamp(struct invocation *invocation, const struct value *value, int64_t *out);
MUST_CHECK int argument_table(struct invocation *invocation, const struct value *value, const char **out);
MUST_CHECK int argument_column(struct invocation *invocation, const struct value *value, struct column *out);

/* Validates a name with `check`, and converts it to a C string. */
MUST_CHECK int argument_name(struct invocation *invocation, const struct value *value,
                             int (*check)(struct slice name, struct error *err), const char **out);

/* Returns the text of a word or string. For a number such as 1_000, it returns only the digits. */
struct slice argument_digits(struct invocation *invocation, const struct value *value);

/* Reads a hash of options, and sets `found[i]` to the value of the option `names[i]` if it is given. `hash`
 * and entries of `names` may be NULL. An unknown or repeated option is refused. */
MUST_CHECK int argument_options(struct invocation *invocation, const struct value *hash,
                                const char *const names[], size_t count, const struct value *found[]);

/* Fails if any argument is left. */
MUST_CHECK int argument_check_end(struct invocation *invocation);

/* Takes the next two arguments: a row and a column. A family alone means the column "family:". */
MUST_CHECK int argument_cell_address(struct invocation *invocation, struct slice *row, struct column *column);

/* Returns true if the value is the name of the session's own table, which should have been left out. */
bool argument_is_implied_table(const struct invocation *invocation, const struct value *value);

/* Moves a long reply to its temporary file. A command that changes the store must make the change first,
 * because the error from this function tells the user that the change was made. */
MUST_CHECK int invocation_flush_reply(struct invocation *invocation);

/* Adds the line that ends every list in a reply. */
void reply_add_row_count(struct buffer *out, uint64_t rows);

void reply_add_counter(struct buffer *out, int64_t number);
