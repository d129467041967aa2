/* The commands that change cells. */
#include <inttypes.h>

#include "engine/base/escape.h"
#include "engine/base/long_value.h"
#include "engine/base/text/number.h"
#include "engine/command/call/write_queue.h"
#include "engine/command/handlers/handlers.h"
#include "engine/scan/scanner.h"

#define FIRST_10_DIGITS INT64_C(1000000000) /* Times in seconds have had 10 digits since 2001. */
#define MILLISECONDS_DIGITS_MIN 12 /* Times in milliseconds have had at least 12 digits since 1973. */

/* One operation on one row. It lives in the invocation's arena, since it may wait in the queue. */
struct edit {
    struct mutation mutation;
    struct operation operation;
};

static struct edit *new_edit(struct invocation *invocation, enum operation_kind kind)
{
    struct edit *edit = arena_alloc(invocation->arena, sizeof *edit);
    if (edit)
        *edit =
            (struct edit){.mutation = {.operations = &edit->operation, .count = 1}, .operation.kind = kind};
    return edit;
}

/* Starts an edit from the next two arguments, a row and a column. */
static int read_edit(struct invocation *invocation, enum operation_kind kind, struct edit **out)
{
    *out = new_edit(invocation, kind);
    if (!*out)
        return error_no_memory(&invocation->call->error);
    return argument_cell_address(invocation, &(*out)->mutation.row, &(*out)->operation.column);
}

static int read_ttl(struct invocation *invocation, const struct value *ttl, int64_t *ms)
{
    if (ttl && !(value_is_text(ttl) && parse_ttl(argument_digits(invocation, ttl), 1, ms)))
        return refuse(invocation, ttl, "TTL takes milliseconds from 1 up, or a time such as '15m' or '7d'");
    return 0;
}

/* Finds the shorter of the put's TTL and its family's TTL, or NEVER if there is neither. */
static int find_ttl(struct invocation *invocation, const struct operation *put, int64_t *ttl_ms)
{
    const struct table_schema *schema;
    const int rc = write_queue_schema(invocation->queue, invocation->store, invocation->table, &schema,
                                      invocation->call);
    if (rc < 0)
        return rc;
    const struct family_schema *family = schema_family(schema, put->column.family);
    *ttl_ms = MIN(family ? family->ttl_ms : NEVER, put->ttl_ms > 0 ? put->ttl_ms : NEVER);
    return 0;
}

/* Refuses a timestamp that looks like seconds if a TTL would make the put store nothing. Read as
 * milliseconds, such a timestamp lies in 1970, so the version would arrive expired. */
static int check_not_seconds(struct invocation *invocation, const struct value *timestamp,
                             const struct operation *put)
{
    int64_t number;
    if (put->timestamp < FIRST_10_DIGITS || put->timestamp >= 10 * FIRST_10_DIGITS ||
        !parse_int64(argument_digits(invocation, timestamp), &number))
        return 0;
    int64_t ttl_ms = NEVER;
    const int rc = find_ttl(invocation, put, &ttl_ms);
    if (rc < 0 || time_after(number, ttl_ms) > store_now(invocation->store))
        return rc;
    return refuse(invocation, timestamp,
                  "a timestamp is milliseconds, and this one would arrive expired; if it is seconds, write "
                  "%" PRId64 "000",
                  number);
}

/* Reads the optional last arguments of a write: {TTL => ...}, and for a put a timestamp before or inside the
 * braces. */
static int read_write_options(struct invocation *invocation, struct operation *operation)
{
    enum {
        TTL,
        TIMESTAMP
    };
    const bool timed = operation->kind == OPERATION_PUT;
    const char *const names[] = {[TTL] = "TTL", [TIMESTAMP] = timed ? "TIMESTAMP" : NULL};
    const struct value *found[COUNT_OF(names)] = {NULL};
    if (!invocation->next)
        return 0;
    if (timed && value_is_text(invocation->next))
        found[TIMESTAMP] = take(invocation);
    int rc = argument_options(invocation, take(invocation), names, COUNT_OF(names), found);
    if (rc == 0)
        rc = argument_timestamp(invocation, found[TIMESTAMP], &operation->timestamp);
    if (rc == 0)
        rc = read_ttl(invocation, found[TTL], &operation->ttl_ms);
    if (rc == 0 && found[TIMESTAMP])
        rc = check_not_seconds(invocation, found[TIMESTAMP], operation);
    operation->has_timestamp = found[TIMESTAMP];
    return rc < 0 ? rc : argument_check_end(invocation);
}

/* Refuses a command such as `put r cf:status HTTP 500`, in which the number would be read as a timestamp in
 * 1970. */
static int check_value_is_whole(struct invocation *invocation, const struct value *value)
{
    const struct value *next = value->next;
    if (value->kind != VALUE_WORD || !next || next->kind != VALUE_WORD || next->after_comma)
        return 0;
    const struct slice digits = argument_digits(invocation, next);
    int64_t number;
    if (digits.len >= MILLISECONDS_DIGITS_MIN || !parse_int64(digits, &number))
        return 0;
    return refuse(invocation, next,
                  "if %s belongs to the value, put all of the value in quotes; if it is a timestamp, put a "
                  "comma before it",
                  SHOWN(next->text));
}

static int read_value_and_options(struct invocation *invocation, struct operation *operation)
{
    const struct value *value = take(invocation);
    int rc = argument_text(invocation, value, "the value", &operation->value);
    if (rc == 0 && operation->kind == OPERATION_PUT)
        rc = check_value_is_whole(invocation, value);
    return rc < 0 ? rc : read_write_options(invocation, operation);
}

static int enqueue(struct invocation *invocation, const struct edit *edit)
{
    return write_queue_add(invocation->queue, invocation->store, invocation->table, &edit->mutation,
                           invocation->position, invocation->call);
}

static int apply(struct invocation *invocation, const struct edit *edit)
{
    return store_mutate(invocation->store, invocation->table, &edit->mutation, 1, NULL, invocation->call);
}

int command_put(struct invocation *invocation)
{
    struct edit *edit;
    int rc = read_edit(invocation, OPERATION_PUT, &edit);
    if (rc == 0)
        rc = read_value_and_options(invocation, &edit->operation);
    return rc < 0 ? rc : enqueue(invocation, edit);
}

/* ---- Deleting ---- */

/* Reads the arguments after the row. The first is a column, a family, or '' or nil for the whole row. The
 * second is a timestamp. */
static int read_delete_target(struct invocation *invocation, struct operation *operation)
{
    const struct value *column = take(invocation);
    const bool whole_row =
        !column || value_is_nil(column) || (value_is_text(column) && column->text.len == 0);
    operation->column.scope = SCOPE_ROW;
    operation->has_timestamp = invocation->next;
    const int rc = whole_row ? 0 : argument_column(invocation, column, &operation->column);
    return rc < 0 ? rc : argument_timestamp(invocation, take(invocation), &operation->timestamp);
}

static int read_delete(struct invocation *invocation, enum operation_kind kind, struct edit **out)
{
    *out = new_edit(invocation, kind);
    if (!*out)
        return error_no_memory(&invocation->call->error);
    const int rc = argument_text(invocation, take(invocation), "the row", &(*out)->mutation.row);
    return rc < 0 ? rc : read_delete_target(invocation, &(*out)->operation);
}

/* Handles a `delete` of a family or row without a timestamp. HBase then removes only versions with the
 * current time, so scripts rely on it to remove nothing. */
static int delete_nothing(struct invocation *invocation, const struct column *column)
{
    struct table_info info;
    int rc = write_queue_write(invocation->queue, invocation->store, invocation->call);
    if (rc == 0)
        rc = store_describe(invocation->store, invocation->table, invocation->arena, &info, invocation->call);
    if (rc < 0)
        return rc;
    if (column->scope == SCOPE_FAMILY && !schema_family(&info.schema, column->family))
        return schema_no_family(&info.schema, invocation->table, column->family, &invocation->call->error);
    buffer_add_text(invocation->out,
                    "Notice: without a column or a timestamp, delete removes nothing, as in HBase; "
                    "deleteall removes a family or a row\n");
    return 0;
}

int command_delete(struct invocation *invocation)
{
    struct edit *edit;
    const int rc = read_delete(invocation, OPERATION_DELETE_VERSION, &edit);
    if (rc < 0)
        return rc;
    if (edit->operation.column.scope != SCOPE_COLUMN && !edit->operation.has_timestamp)
        return delete_nothing(invocation, &edit->operation.column);
    return enqueue(invocation, edit);
}

static int delete_batch(struct invocation *invocation, const struct rows *batch,
                        const struct operation *operation)
{
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < batch->count; i++) {
        const struct mutation mutation = {.row = batch->rows[i].key, .operations = operation, .count = 1};
        rc = write_queue_add(invocation->queue, invocation->store, invocation->table, &mutation,
                             invocation->position, invocation->call);
    }
    /* The queued mutations point into the batch, so the queue must be written now, even after a failure. */
    const int written = write_queue_write(invocation->queue, invocation->store, invocation->call);
    return written < 0 ? written : rc;
}

static int delete_rows(struct invocation *invocation, struct key_range range,
                       const struct operation *operation)
{
    const struct selection selection = {
        .columns = &operation->column,
        .column_count = operation->column.scope == SCOPE_ROW ? 0 : 1,
        .detail = DETAIL_FIRST,
    };
    const struct scan_request request = {.scan = {.range = range, .selection = selection}};
    struct scanner *scanner;
    int rc = scanner_open(invocation->store, invocation->table, &request, &scanner, invocation->call);
    if (rc < 0)
        return rc;
    struct rows batch;
    while (rc == 0 && (rc = scanner_next(scanner, &batch, invocation->call)) > 0)
        rc = delete_batch(invocation, &batch, operation);
    scanner_close(scanner);
    return rc;
}

static int delete_by_prefix(struct invocation *invocation)
{
    enum {
        PREFIX,
        CACHE
    };
    static const char *const names[] = {[PREFIX] = "ROWPREFIXFILTER", [CACHE] = "CACHE"};
    const struct value *found[COUNT_OF(names)] = {NULL};
    const struct value *hash = take(invocation);
    struct operation operation = {.kind = OPERATION_DELETE};
    struct slice prefix = {0};
    int rc = argument_options(invocation, hash, names, COUNT_OF(names), found);
    if (rc == 0)
        rc = argument_text(invocation, found[PREFIX], "ROWPREFIXFILTER", &prefix);
    if (rc == 0)
        rc = read_delete_target(invocation, &operation);
    if (rc < 0)
        return rc;
    /* Refuse an empty prefix. It would delete every row, and most likely comes from an unset variable. */
    if (prefix.len == 0)
        return refuse(invocation, hash, "ROWPREFIXFILTER needs a prefix; `truncate` removes every row");

    const struct key_range range = key_range_of_prefix(prefix, invocation->arena);
    rc = arena_check(invocation->arena, &invocation->call->error);
    if (rc == 0)
        rc = write_queue_write(invocation->queue, invocation->store, invocation->call);
    return rc < 0 ? rc : delete_rows(invocation, range, &operation);
}

int command_deleteall(struct invocation *invocation)
{
    if (invocation->next->kind == VALUE_HASH)
        return delete_by_prefix(invocation);
    struct edit *edit;
    const int rc = read_delete(invocation, OPERATION_DELETE, &edit);
    return rc < 0 ? rc : enqueue(invocation, edit);
}

/* ---- Reading and writing in one step ---- */

int command_advance_counter(struct invocation *invocation)
{
    const enum operation_kind kind = invocation->command->variant;
    struct edit *edit;
    int rc = read_edit(invocation, kind, &edit);
    if (rc < 0)
        return rc;
    struct outcome outcome = {0};
    edit->operation.outcome = &outcome;
    edit->operation.amount = 1;
    if (invocation->next && invocation->next->kind != VALUE_HASH)
        rc = argument_number(invocation, take(invocation), "the amount", INT64_MIN, INT64_MAX,
                             &edit->operation.amount);
    if (rc == 0)
        rc = read_write_options(invocation, &edit->operation);
    if (rc == 0)
        rc = apply(invocation, edit);
    if (rc == 0)
        reply_add_counter(invocation->out, outcome.counter.number);
    return rc;
}

static int reply_current_value(struct invocation *invocation, struct slice value)
{
    int rc = 0;
    buffer_add_text(invocation->out, "CURRENT VALUE = ");
    while (rc == 0 && value.len > 0) {
        const struct slice piece = utf8_head(value, LONG_VALUE_PIECE_BYTES);
        escape_bytes(invocation->out, piece, ESCAPE_FIELD);
        value = slice_tail(value, piece.len);
        rc = invocation_flush_reply(invocation);
    }
    buffer_add_byte(invocation->out, '\n');
    return rc;
}

int command_append(struct invocation *invocation)
{
    struct edit *edit;
    int rc = read_edit(invocation, OPERATION_APPEND, &edit);
    if (rc == 0)
        rc = read_value_and_options(invocation, &edit->operation);
    if (rc < 0)
        return rc;
    struct buffer whole = {0};
    struct outcome outcome = {.value = &whole};
    edit->operation.outcome = &outcome;
    rc = apply(invocation, edit);
    if (rc == 0)
        rc = reply_current_value(invocation, buffer_slice(&whole));
    buffer_free(&whole);
    return rc;
}

int command_check_and_apply(struct invocation *invocation)
{
    const enum operation_kind kind = invocation->command->variant;
    struct edit *edit;
    int rc = read_edit(invocation, kind, &edit);
    if (rc < 0)
        return rc;
    const struct value *expected = take(invocation);
    struct condition *condition = &edit->mutation.condition;
    const bool absent = value_is_nil(expected);
    condition->kind = absent ? CONDITION_ABSENT : CONDITION_EQUAL_TEXT;
    condition->column = edit->operation.column;
    rc = absent ? 0 : argument_text(invocation, expected, "the expected value", &condition->value);
    if (rc == 0 && kind == OPERATION_PUT)
        rc = read_value_and_options(invocation, &edit->operation);
    return rc < 0 ? rc : apply(invocation, edit);
}
