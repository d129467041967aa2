/* Puts the log's records back into the memstores of a catalog. */
#pragma once

#include "engine/lsm/catalog/catalog.h"
#include "engine/lsm/log/record.h"

struct replay {
    struct buffer destinations; /* The memstores, ordered by family id. */
    uint64_t last_edit_number;
    int64_t time; /* The time of the latest record. */

    /* Only the repair of a log with holes sets these two. An append builds on the previous value, which a
     * lost record may have changed. So if an append's base is missing, or is no later than
     * `last_doubtful_edit`, the append is passed to `drop_append` and not applied. */
    uint64_t last_doubtful_edit;
    int (*drop_append)(struct replay *replay, const struct record_edit *edit, struct error *err);
};

/* Every table must have its active memstores. The caller must free the replay even after a failure. */
MUST_CHECK int replay_begin(struct replay *replay, const struct catalog *catalog, struct error *err);
void replay_free(struct replay *replay);

/* Applies one record. `context` is the struct replay. */
MUST_CHECK int replay_record(void *context, uint64_t sequence, struct slice payload, struct error *err);
