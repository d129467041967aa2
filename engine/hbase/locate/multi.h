/* Several actions on one region in one call. */
#pragma once

#include "engine/hbase/locate/region_cache.h"
#include "engine/hbase/rpc/connection.h"

enum mutation_kind {
    MUTATION_APPEND = 0,
    MUTATION_INCREMENT = 1,
    MUTATION_PUT = 2,
    MUTATION_DELETE = 3,
};

/* It lives in an arena, and must not move. */
struct multi {
    Pb__MultiRequest message;
    Pb__RegionAction region; /* the caller may set `atomic` and `condition` */
    Pb__RegionAction *only;
    Pb__RegionName name;
    struct action *actions;
    size_t place; /* among those that share its call */
};

struct action_result {
    bool done;
    struct slice cells;
};

/* Room for so many actions, or NULL. */
struct multi *multi_new(size_t capacity, struct arena *arena);

/* It takes the next `cell_count` cells of the request. */
void multi_add_mutation(struct multi *multi, enum mutation_kind kind, struct slice row, size_t cell_count);

/* Gives the cells of the last mutation these permissions, as in struct key_value. */
void multi_grant(struct multi *multi, struct slice grants, struct arena *arena);

struct request multi_request(struct multi *multi, const struct region *region, struct slice cells);

/* Fails if any action did, but first fills in those of `results` that did not, unless that is NULL. Returns
 * 1, or 0 if the multi's condition did not hold. */
MUST_CHECK int multi_outcome(struct job *job, const struct multi *multi, const struct reply *reply,
                             struct action_result *results);

/* Sends all of it to the row's region until that answers, and returns as multi_outcome. */
MUST_CHECK int multi_call(struct job *job, const char *table, struct slice row, struct multi *multi,
                          struct slice cells, struct arena *arena, struct action_result *results);

/* One attempt at several multis in one call. The server takes them in order, and goes on after one fails.
 * multi_outcome then tells of each. Their actions must return no cells. */
MUST_CHECK int multi_send_all(struct job *job, const struct region *region, struct multi *const *multis,
                              size_t count, struct slice cells, struct arena *arena, struct reply *reply);

/* The cell block of each Get, with one call for each region. Those of one row are read in their order. A key
 * too long for the cluster has no cells. */
MUST_CHECK int multi_read(struct job *job, const char *table, Pb__Get *gets, size_t count,
                          struct arena *arena, struct action_result **out);

/* The same for one Get on each of the keys. */
MUST_CHECK int multi_get(struct job *job, const char *table, const Pb__Get *get, const struct slice *keys,
                         size_t count, struct arena *arena, struct action_result **out);
