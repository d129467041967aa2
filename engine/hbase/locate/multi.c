#include "engine/hbase/locate/multi.h"

#define GETS_MAX 1000 /* in one call; HBase warns of more than 5000 */

struct action {
    Pb__Action message;
    Pb__Mutation mutation;
};

struct multi *multi_new(size_t capacity, struct arena *arena)
{
    struct multi *multi = ARENA_NEW(arena, struct multi, 1);
    struct action *actions = arena_alloc(arena, capacity * sizeof *actions);
    Pb__Action **pointers = ARENA_NEW(arena, Pb__Action *, capacity);
    if (arena->failed)
        return NULL;
    multi->only = &multi->region;
    multi->message = (Pb__MultiRequest){MESSAGE(multi_request), .n_regions = 1, .regions = &multi->only};
    multi->region = (Pb__RegionAction){MESSAGE(region_action), .region = &multi->name, .actions = pointers};
    multi->actions = actions;
    return multi;
}

static struct action *add_action(struct multi *multi)
{
    const size_t index = multi->region.n_actions++;
    struct action *action = &multi->actions[index];
    action->message = (Pb__Action){MESSAGE(action), .index = (uint32_t)index};
    multi->region.actions[index] = &action->message;
    return action;
}

void multi_add_mutation(struct multi *multi, enum mutation_kind kind, struct slice row, size_t cell_count)
{
    struct action *action = add_action(multi);
    action->mutation = (Pb__Mutation){MESSAGE(mutation), .row = wire_bytes(row), .kind = kind,
                                      .cell_count = (uint32_t)cell_count};
    action->message.mutation = &action->mutation;
}

void multi_grant(struct multi *multi, struct slice grants, struct arena *arena)
{
    Pb__Mutation *mutation = &multi->actions[multi->region.n_actions - 1].mutation;
    Pb__Pair *pair = ARENA_NEW(arena, Pb__Pair, 1);
    mutation->attributes = ARENA_NEW(arena, Pb__Pair *, 1);
    if (arena->failed)
        return;
    *pair = (Pb__Pair){MESSAGE(pair), .name = wire_bytes(slice_of("acl")), .has_value = true,
                       .value = wire_bytes(grants)};
    mutation->attributes[mutation->n_attributes++] = pair;
}

struct request multi_request(struct multi *multi, const struct region *region, struct slice cells)
{
    multi->name = wire_region_name(region->name);
    return (struct request){SERVICE_CLIENT, "Multi", &multi->message.base, cells, TYPE_OF(multi_reply)};
}

static bool take_cells(struct slice *block, size_t count, struct slice *cells)
{
    *cells = *block;
    struct slice cell;
    for (size_t i = 0; i < count; i++)
        if (!wire_take_framed(block, &cell))
            return false;
    cells->len -= block->len;
    return true;
}

static int mismatch(struct job *job)
{
    job->in_doubt = true;
    return error_set(job->err, -EBADMSG, "the cluster's reply does not match the request");
}

int multi_outcome(struct job *job, const struct multi *multi, const struct reply *reply,
                  struct action_result *results)
{
    const Pb__MultiReply *all = reply->message;
    if (multi->place >= all->n_regions)
        return mismatch(job);
    const Pb__RegionResult *region = all->regions[multi->place];
    const Pb__Exception *exception = region->exception;
    struct slice block = reply->cells;
    /* Results come in any order, and their cells in that order. */
    for (size_t i = 0; i < region->n_results; i++) {
        const Pb__ActionResult *result = region->results[i];
        struct slice cells;
        if (result->index >= multi->region.n_actions ||
            !take_cells(&block, result->result ? result->result->cell_count : 0, &cells))
            return mismatch(job);
        if (result->exception)
            exception = exception ? exception : result->exception;
        else if (results)
            results[result->index] = (struct action_result){true, cells};
    }
    if (exception)
        return job_exception(job, exception);
    if (multi->region.condition)
        return region->has_condition_held ? !!region->condition_held : mismatch(job);
    for (size_t i = 0; results && i < multi->region.n_actions; i++)
        if (!results[i].done)
            return mismatch(job);
    return region->n_results == multi->region.n_actions ? 1 : mismatch(job);
}

static int send_to(struct job *job, const struct region *region, struct multi *multi, struct slice cells,
                   struct arena *arena, struct action_result *results)
{
    const struct request request = multi_request(multi, region, cells);
    struct reply reply;
    const int rc = server_call(job, &region->server, &request, arena, &reply);
    return rc < 0 ? rc : multi_outcome(job, multi, &reply, results);
}

int multi_call(struct job *job, const char *table, struct slice row, struct multi *multi, struct slice cells,
               struct arena *arena, struct action_result *results)
{
    int rc;
    do {
        struct region region;
        rc = region_find(job, table, row, SIDE_AT, arena, &region);
        if (rc == 0)
            rc = send_to(job, &region, multi, cells, arena, results);
    } while (region_retries(job, table, row, SIDE_AT, &rc));
    return rc;
}

int multi_send_all(struct job *job, const struct region *region, struct multi *const *multis, size_t count,
                   struct slice cells, struct arena *arena, struct reply *reply)
{
    const Pb__MultiRequest message = {MESSAGE(multi_request), .n_regions = count,
                                      .regions = ARENA_NEW(arena, Pb__RegionAction *, count)};
    for (size_t i = 0; message.regions && i < count; i++) {
        multis[i]->name = wire_region_name(region->name);
        multis[i]->place = i;
        message.regions[i] = &multis[i]->region;
    }
    const struct request request = {SERVICE_CLIENT, "Multi", &message.base, cells, TYPE_OF(multi_reply)};
    return server_call(job, &region->server, &request, arena, reply);
}

/* The server takes less time over a plain Get. */
static int get_one(struct job *job, const struct region *region, Pb__Get *get, struct arena *arena,
                   struct action_result *result)
{
    Pb__RegionName name = wire_region_name(region->name);
    const Pb__GetRequest message = {MESSAGE(get_request), .region = &name, .get = get};
    const struct request request = {SERVICE_CLIENT, "Get", &message.base, .reply_type = TYPE_OF(empty)};
    struct reply reply;
    const int rc = server_call(job, &region->server, &request, arena, &reply);
    if (rc == 0)
        *result = (struct action_result){true, reply.cells};
    return rc;
}

/* One attempt at the first Get, and at those after it that the region holds. */
static int get_from_region(struct job *job, const struct region *region, Pb__Get *gets, size_t count,
                           struct arena *arena, struct action_result *results)
{
    if (count == 1)
        return get_one(job, region, gets, arena, results);
    size_t taken = 0;
    size_t places[GETS_MAX];
    for (size_t i = 0; i < count && taken < job_batch_limit(job, GETS_MAX); i++)
        if (!results[i].done && key_range_holds(region->range, wire_slice(gets[i].row)))
            places[taken++] = i;
    struct multi *multi = multi_new(taken, arena);
    struct action_result *found = ARENA_NEW(arena, struct action_result, taken);
    if (!multi || !found)
        return error_no_memory(job->err);
    for (size_t i = 0; i < taken; i++)
        add_action(multi)->message.get = &gets[places[i]];
    const int rc = send_to(job, region, multi, slice_of(""), arena, found);
    job_note_batch(job, taken, rc);
    for (size_t i = 0; i < taken && found[i].done; i++)
        results[places[i]] = found[i];
    return MIN(rc, 0);
}

int multi_read(struct job *job, const char *table, Pb__Get *gets, size_t count, struct arena *arena,
               struct action_result **out)
{
    struct action_result *results = *out = ARENA_NEW(arena, struct action_result, count);
    if (!results || arena->failed)
        return error_no_memory(job->err);
    const size_t longest = meta_key_max(table);
    for (size_t i = 0; i < count; i++)
        results[i].done = gets[i].row.len == 0 || gets[i].row.len > longest;
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < count; i++) {
        const struct slice key = wire_slice(gets[i].row);
        while (!results[i].done) {
            struct region region;
            rc = region_find(job, table, key, SIDE_AT, arena, &region);
            if (rc == 0)
                rc = get_from_region(job, &region, gets + i, count - i, arena, results + i);
            if (!region_retries(job, table, key, SIDE_AT, &rc))
                break;
        }
    }
    return rc;
}

int multi_get(struct job *job, const char *table, const Pb__Get *get, const struct slice *keys, size_t count,
              struct arena *arena, struct action_result **out)
{
    Pb__Get *gets = ARENA_NEW(arena, Pb__Get, count);
    if (!gets)
        return error_no_memory(job->err);
    for (size_t i = 0; i < count; i++) {
        gets[i] = *get;
        gets[i].row = wire_bytes(keys[i]);
    }
    return multi_read(job, table, gets, count, arena, out);
}
