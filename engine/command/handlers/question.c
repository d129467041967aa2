#include "engine/command/handlers/question.h"

#include <ctype.h>

#include "engine/base/escape.h"
#include "engine/command/handlers/handlers.h"

struct bulk_action {
    const char *imperative;
    const char *participle;
};

static const struct bulk_action actions[] = {
    [ADMIN_DISABLE_TABLE] = {"Disable", "disabled"},
    [ADMIN_ENABLE_TABLE] = {"Enable", "enabled"},
    [ADMIN_DROP_TABLE] = {"Drop", "dropped"},
};

int command_ask_about_all(struct invocation *invocation)
{
    const struct bulk_action *action = &actions[invocation->command->variant];
    const struct value *pattern = invocation->next;
    const char **tables;
    size_t count;
    const int rc = argument_matching_tables(invocation, &tables, &count);
    if (rc < 0)
        return rc;
    struct question *question = invocation->question;
    question->action = action;
    question->verb = invocation->command->variant;
    for (size_t i = 0; i < count; i++) {
        buffer_add(&question->tables, slice_at(tables[i], strlen(tables[i]) + 1));
        buffer_printf(invocation->out, "%s\n", table_shown_name(tables[i]));
    }
    if (count == 0)
        buffer_printf(invocation->out, "No tables matched the regex %s\n", SHOWN(pattern->text));
    else
        buffer_printf(invocation->out, "\n%s the above %zu tables " QUESTION_ENDING, action->imperative,
                      count);
    return buffer_check(&question->tables, &invocation->call->error);
}

enum answer answer_parse(struct slice line)
{
    while (line.len > 0 && isspace(line.data[line.len - 1]))
        line.len--;
    while (line.len > 0 && isspace(line.data[0]))
        line = slice_tail(line, 1);
    if (keyword_is(line, "y") || keyword_is(line, "yes"))
        return ANSWER_YES;
    return keyword_is(line, "n") || keyword_is(line, "no") ? ANSWER_NO
           : line.len == 0                                 ? ANSWER_BLANK
                                                           : ANSWER_OTHER;
}

/* If no table matched, no question was printed. A script still sends its answer, so a line that looks like an
 * answer is consumed and not run as a command. */
bool question_takes(struct question *question, struct slice line)
{
    if (question->action && question->tables.len == 0 && answer_parse(line) == ANSWER_OTHER)
        question_drop(question);
    return question->action != NULL;
}

/* Applies the action to each table. As in HBase, it goes on after a table fails. */
static int act(const struct question *question, struct store *store, struct buffer *out, struct call *call)
{
    size_t done = 0;
    size_t failed = 0;
    struct error first = {0};
    for (struct slice rest = buffer_slice(&question->tables), name; slice_cut(rest, '\0', &name, &rest);) {
        const struct admin request = {.verb = question->verb, .table = (const char *)name.data};
        if (call_check_cancelled(call) == 0 && store_administer(store, &request, call) == 0)
            done++;
        else if (failed++ == 0)
            first = call->error;
    }
    buffer_printf(out, "%zu tables successfully %s\n", done, question->action->participle);
    if (failed == 0)
        return 0;
    call->error = first;
    return error_prefix(&call->error, "%zu tables not %s", failed, question->action->participle);
}

int question_answer(struct question *question, struct slice line, struct store *store, struct buffer *out,
                    struct call *call)
{
    const enum answer answer = answer_parse(line);
    int rc = 0;
    if (answer == ANSWER_OTHER)
        rc = error_set(&call->error, -EINVAL,
                       "no table was %s: expected y or n on a line of its own, not '%s'",
                       question->action->participle, SHOWN(line));
    else if (answer == ANSWER_YES && question->tables.len > 0)
        rc = act(question, store, out, call);
    question_drop(question);
    return rc;
}

void question_drop(struct question *question)
{
    question->action = NULL;
    buffer_free(&question->tables);
}
