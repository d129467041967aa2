/* Puts the log's records back into the memstores of a catalog. */
#pragma once

#include "engine/lsm/catalog/catalog.h"
#include "engine/lsm/log/record.h"

struct replay {
    struct buffer destinations; /* by family id */
    uint64_t last_edit_number;  /* of the last edit */
    int64_t time;               /* of the latest record */

    /* For a log with holes. An append builds on the value before, which a lost record may have changed. One
     * whose base is missing, or is no later than `last_doubtful_edit`, goes to `drop_append` instead. */
    uint64_t last_doubtful_edit;
    int (*drop_append)(struct replay *replay, const struct record_edit *edit, struct error *err);
};

/* Every table must have its active memstores. Free the replay also after a failure. */
MUST_CHECK int replay_begin(struct replay *replay, const struct catalog *catalog, struct error *err);
void replay_free(struct replay *replay);

/* `context` is the replay. */
MUST_CHECK int replay_record(void *context, uint64_t sequence, struct slice payload, struct error *err);
