/* The question that disable_all, enable_all and drop_all ask. The next line of input answers it. */
#pragma once

#include "engine/store/store.h"

/* A zeroed struct means that no question is open. */
struct question {
    const struct bulk_action *action;
    enum admin_verb verb;
    struct buffer tables; /* The full names of the tables that were listed, each followed by a NUL. */
};

/* Returns true if the line is to be taken as the answer. Otherwise any open question is dropped. */
bool question_takes(struct question *question, struct slice line);

/* Carries out the action if the line says yes, and adds the reply to `out`. The question is then dropped. */
MUST_CHECK int question_answer(struct question *question, struct slice line, struct store *store,
                               struct buffer *out, struct call *call);

void question_drop(struct question *question);
