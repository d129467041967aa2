/* The question that disable_all, enable_all and drop_all ask. The next line of input answers it. */
#pragma once

#include "engine/store/store.h"

struct bulk_action;

/* Zero is no question. */
struct question {
    const struct bulk_action *action;
    struct buffer tables; /* the full names of those that were shown, each with a NUL after it */
};

/* Returns true if the line is for the question, and not a command. Otherwise the question is dropped. */
bool question_takes(struct question *question, struct slice line);

/* Does what was asked about if the line says yes, and adds the reply to `out`. The question is dropped. */
MUST_CHECK int question_answer(struct question *question, struct slice line, struct store *store,
                               struct buffer *out, struct call *call);

void question_drop(struct question *question);
