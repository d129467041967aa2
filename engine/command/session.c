/* Cuts input into lines, executes their commands in order, and keeps the replies. */
#include <stdio.h>
#include <stdlib.h>

#include "engine/command/call/write_queue.h"
#include "engine/command/dispatch.h"
#include "engine/command/handlers/handlers.h"
#include "engine/command/handlers/question.h"
#include "engine/command/handlers/row_printer.h"
#include "engine/command/session.h"

/* This much of a scan's reply is produced before its command returns. If a short scan fails, the write() that
 * sent the command therefore fails too. */
#define EAGER_REPLY_BYTES (256 * KIB)

/* The write queue is written, and the parsed input freed, at this much input. It fits in a core's cache. */
#define HELD_INPUT_BYTES (512 * KIB)

struct session {
    struct store *store;
    struct table_name table; /* The table to which the session is bound. It is empty if there is none. */
    bool replies_read;

    struct buffer partial_line;
    bool dropping_line; /* The start of the current line was dropped after a failure. */
    bool exited;
    struct error failure; /* Without `replies_read`, this is the failure that ended the session. */
    struct parser parser;
    struct write_queue queue;
    struct question question;

    struct command_reply *reply; /* Holds all replies with `replies_read`, and otherwise the last one. */
    struct row_printer *printer; /* Produces the rest of the last reply, or is NULL. */
    uint64_t printer_line;
    uint64_t last_start;
    bool last_is_new;
};

struct session *session_new(struct store *store, const struct session_options *options)
{
    struct session *session = calloc(1, sizeof *session);
    if (!session)
        return NULL;
    session->store = store;
    session->replies_read = options->replies_read;
    session_follow_table(session, options->table);
    return session;
}

void session_follow_table(struct session *session, const char *table)
{
    (void)snprintf(session->table.full, sizeof session->table.full, "%s", table ? table : "");
}

void session_free(struct session *session)
{
    if (!session)
        return;
    row_printer_free(session->printer);
    reply_unref(session->reply);
    write_queue_free(&session->queue);
    question_drop(&session->question);
    parser_free(&session->parser);
    buffer_free(&session->partial_line);
    free(session);
}

/* ---- Replies ---- */

static void begin_reply(struct session *session)
{
    if (!session->replies_read)
        reply_clear(session->reply);
    session->last_start = reply_end(session->reply);
    session->last_is_new = true;
}

static int reply_error(struct session *session, struct error_position where, struct error *err)
{
    error_position_explain(where, err, &session->reply->tail);
    return err->code;
}

static void end_printing(struct session *session)
{
    row_printer_free(session->printer);
    session->printer = NULL;
}

/* Prints rows until the scan ends or the replies reach `wanted_end`. */
static int produce(struct session *session, uint64_t wanted_end, struct call *call)
{
    while (session->printer && reply_end(session->reply) < wanted_end) {
        int rc = reply_flush(session->reply, &call->error);
        if (rc == 0)
            rc = row_printer_next(session->printer, &session->reply->tail, call);
        if (rc < 0)
            return rc;
        if (rc == 0)
            end_printing(session);
    }
    return 0;
}

static int fail_printing(struct session *session, struct error *err)
{
    if (long_value_is_due(&session->printer->value))
        buffer_add_byte(&session->reply->tail, '\n');
    end_printing(session);
    return reply_error(session, (struct error_position){.line = session->printer_line}, err);
}

int session_read(struct session *session, uint64_t offset, size_t size, struct buffer *out, struct call *call)
{
    if (!session->reply)
        return 0;
    reply_forget(session->reply, offset);
    const int rc = produce(session, offset + MIN(size, EAGER_REPLY_BYTES), call);
    if (rc < 0)
        return rc == -EINTR ? rc : fail_printing(session, &call->error);
    return reply_read(session->reply, offset, size, out, &call->error);
}

static struct command_reply *copy_last_reply(const struct session *session)
{
    struct error ignored;
    struct command_reply *copy = reply_new();
    if (!copy)
        return NULL;
    const int rc = reply_read(session->reply, session->last_start, EAGER_REPLY_BYTES, &copy->tail, &ignored);
    if (session->printer || session->last_start + copy->tail.len < reply_end(session->reply))
        buffer_add_text(&copy->tail, "...\nThe whole reply went to the descriptor that asked for it.\n");
    if (rc == 0 && !copy->tail.failed)
        return copy;
    reply_unref(copy);
    return NULL;
}

struct command_reply *session_take_last_reply(struct session *session)
{
    if (!session->last_is_new)
        return NULL;
    session->last_is_new = false;
    if (session->replies_read)
        return copy_last_reply(session);
    struct command_reply *reply = session->reply;
    session->reply = NULL;
    return reply;
}

/* ---- Executing commands. A function that fails has already added its error to the reply. ---- */

static int fail_queue(struct session *session, struct error *err)
{
    const struct error_position where = {.line = session->queue.failed.line->number};
    session->queue.failed.line = NULL;
    begin_reply(session);
    return reply_error(session, where, err);
}

static int write_queued(struct session *session, struct call *call)
{
    return write_queue_write(&session->queue, session->store, call) < 0 ? fail_queue(session, &call->error)
                                                                        : 0;
}

/* Reports the failure of a command. Queued changes come from earlier commands, so they are applied first. If
 * one of them fails, that error is reported instead. */
static int fail(struct session *session, struct error_position where, struct call *call)
{
    if (session->queue.failed.line)
        return fail_queue(session, &call->error);
    const struct error err = call->error;
    const int rc = write_queued(session, call);
    if (rc < 0)
        return rc;
    call->error = err;
    return reply_error(session, where, &call->error);
}

/* Begins a command's reply. An earlier scan's reply is finished first, because that scan must show the table
 * as it was before this command. */
static int start_command(struct session *session, struct call *call)
{
    if (produce(session, UINT64_MAX, call) < 0)
        return fail_printing(session, &call->error);
    begin_reply(session);
    return 0;
}

static int fail_syntax(struct session *session, struct call *call)
{
    const int rc = start_command(session, call);
    return rc < 0
               ? rc
               : fail(session, (struct error_position){session->parser.fault, session->parser.lines}, call);
}

static int execute_statement(struct session *session, const struct statement *statement,
                             const struct sender *sender, struct call *call)
{
    const struct command *command = command_find(statement->name.text);
    const unsigned flags = command ? command->flags : 0;
    int rc = flags & COMMAND_QUEUES ? 0 : write_queued(session, call);
    if (rc == 0)
        rc = start_command(session, call);
    if (rc < 0)
        return rc;

    struct invocation invocation = {
        .command = command,
        .store = session->store,
        .sender = sender,
        .call = call,
        .arena = &session->parser.arena,
        .queue = &session->queue,
        .question = &session->question,
        .reply = session->reply,
        .out = &session->reply->tail,
        .implied_table = session->table.full[0] ? session->table.full : NULL,
        .position = statement->name.position,
    };
    rc = call_check_cancelled(call);
    if (rc == 0)
        rc = command_dispatch(&invocation, statement);
    if (rc == 0)
        rc = invocation_flush_reply(&invocation);
    session->printer = invocation.printer;
    session->printer_line = invocation.position.line->number;
    if (rc < 0) {
        end_printing(session);
        return fail(session, (struct error_position){invocation.fault, invocation.position.line->number},
                    call);
    }
    session->exited = flags & COMMAND_EXITS;
    rc = produce(session, session->replies_read ? session->last_start + EAGER_REPLY_BYTES : UINT64_MAX, call);
    return rc < 0 ? fail_printing(session, &call->error) : 0;
}

static int execute_answer(struct session *session, struct slice line, struct call *call)
{
    const struct error_position where = {.line = ++session->parser.lines};
    begin_reply(session);
    const int rc = question_answer(&session->question, line, session->store, &session->reply->tail, call);
    return rc < 0 ? reply_error(session, where, &call->error) : 0;
}

static int execute_line(struct session *session, struct slice line, const struct sender *sender,
                        struct call *call)
{
    if (question_takes(&session->question, line))
        return execute_answer(session, line, call);
    const struct statement *statement;
    if (parser_add_line(&session->parser, line, &statement, &call->error) < 0)
        return fail_syntax(session, call);
    int rc = 0;
    for (; rc == 0 && statement && !session->exited; statement = statement->next)
        rc = execute_statement(session, statement, sender, call);
    if (rc == 0 && session->parser.arena.bytes >= HELD_INPUT_BYTES) {
        rc = write_queued(session, call);
        parser_release(&session->parser);
    }
    return rc;
}

static int hold_partial_line(struct session *session, struct slice bytes, struct call *call)
{
    struct buffer *partial = &session->partial_line;
    int rc = partial->len + bytes.len > COMMAND_BYTES_MAX ? command_too_long(&call->error) : 0;
    if (rc == 0) {
        buffer_add(partial, bytes);
        rc = buffer_check(partial, &call->error);
    }
    if (rc == 0)
        return 0;
    session->parser.fault.line = NULL;
    session->parser.lines++;
    return fail_syntax(session, call);
}

/* Refuses the rest of a line whose start was dropped after a failure. The kernel abandons a long write when
 * one piece fails, so these bytes could also be a new command. The error message mentions that. */
static int refuse_rest_of_line(struct session *session, struct call *call)
{
    error_describe(
        &call->error, -EINVAL, REASON_NONE,
        "this was taken for the rest of the line at which a write failed; send it again if it is whole");
    session->parser.fault.line = NULL;
    return fail_syntax(session, call);
}

static int execute_partial_line(struct session *session, const struct sender *sender, struct call *call)
{
    const int rc = execute_line(session, buffer_slice(&session->partial_line), sender, call);
    buffer_free(&session->partial_line);
    return rc;
}

static int execute_bytes(struct session *session, struct slice bytes, const struct sender *sender,
                         struct call *call)
{
    int rc = 0;
    while (rc == 0 && bytes.len > 0 && !session->exited) {
        struct slice line;
        const bool ended = slice_cut(bytes, '\n', &line, &bytes);
        if (session->dropping_line) {
            session->dropping_line = !ended;
            rc = line.len > 0 ? refuse_rest_of_line(session, call) : 0;
        } else if (ended && session->partial_line.len == 0) {
            rc = execute_line(session, line, sender, call);
        } else {
            rc = hold_partial_line(session, line, call);
            if (rc == 0 && ended)
                rc = execute_partial_line(session, sender, call);
        }
    }
    return rc;
}

static int enter(struct session *session, struct call *call)
{
    if (session->failure.code < 0) {
        call->error = session->failure;
        return session->failure.code;
    }
    if (!session->reply)
        session->reply = reply_new();
    return session->reply ? 0 : error_no_memory(&call->error);
}

static int leave(struct session *session, int rc, struct call *call)
{
    if (rc == 0)
        rc = write_queued(session, call);
    if (rc < 0) {
        buffer_free(&session->partial_line);
        parser_abandon(&session->parser);
        question_drop(&session->question);
        if (!session->replies_read)
            session->failure = call->error;
    }
    parser_release(&session->parser);
    return rc;
}

int session_feed(struct session *session, struct slice bytes, const struct sender *sender, struct call *call)
{
    int rc = enter(session, call);
    if (rc == 0)
        rc = execute_bytes(session, bytes, sender, call);
    rc = leave(session, rc, call);
    /* The second half of a line could be read as a command of its own, so it must not be executed. */
    if (rc < 0 && bytes.len > 0)
        session->dropping_line = bytes.data[bytes.len - 1] != '\n';
    return rc;
}

bool session_has_input(const struct session *session)
{
    return session->partial_line.len > 0 || session->parser.open;
}

int session_finish(struct session *session, const struct sender *sender, struct call *call)
{
    if (!session_has_input(session))
        return 0;
    int rc = enter(session, call);
    if (rc == 0 && session->partial_line.len > 0)
        rc = execute_partial_line(session, sender, call);
    if (rc == 0 && parser_finish(&session->parser, &call->error) < 0)
        rc = fail_syntax(session, call);
    return leave(session, rc, call);
}
