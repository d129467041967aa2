/* The question that disable_all, enable_all and drop_all ask. The next line of input answers it. */
#pragma once

#include "engine/store/store.h"

/* A zeroed struct means that no question is open. */
struct question {
    const struct bulk_action *action;
    enum admin_verb verb;
    struct buffer tables; /* The full names of the tables that were listed, each followed by a NUL. */
};

/* Returns true if the line is the answer to an open question. If it is a command, the question is dropped. */
bool question_takes(struct question *question, struct slice line);

/* Does what was asked about if the line says yes, and adds the reply to `out`. The question is dropped. */
MUST_CHECK int question_answer(struct question *question, struct slice line, struct store *store,
                               struct buffer *out, struct call *call);

void question_drop(struct question *question);
