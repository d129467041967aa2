#include "tests/crash/script.h"
#include "tests/model/run.h"
#include "tests/support/call.h"

int perform_nothing(UNUSED struct player *player, UNUSED const struct step *step)
{
    return 0;
}

int perform_wait(struct player *player, const struct step *step)
{
    player->sim->now += step->action.ms;
    return 0;
}

int perform_sync(struct player *player, UNUSED const struct step *step)
{
    return store_sync(player->store, &player->call);
}

int perform_backup(struct player *player, UNUSED const struct step *step)
{
    struct backup_report report;
    player->first_backup = MIN(player->first_backup, player->begun);
    player->last_backup = MAX(player->last_backup, player->begun);
    const int rc = store_backup(player->store, BACKUP_PATH, &report, &player->call);
    if (rc == 0)
        player->first_backup = player->last_backup = player->begun;
    return rc;
}

int perform_reopen(struct player *player, UNUSED const struct step *step)
{
    const int rc = player_close(player);
    return rc < 0 ? rc : player_open(player);
}

/* ---- Writes ---- */

int perform_mutation(struct player *player, const struct step *step)
{
    return store_mutate(player->store, model_table(step->action.table), step->action.mutations, 1, NULL,
                        &player->call);
}

int perform_move(struct player *player, const struct step *step)
{
    return store_move(player->store, &step->action.from, &step->action.to, step->action.flag, &player->call);
}

int perform_load(struct player *player, const struct step *step)
{
    const struct action *action = &step->action;
    struct loader *loader = NULL;
    struct load_report report;
    int rc = store_load(player->store, model_table(action->table), &action->load, &loader, &player->call);
    for (size_t i = 0; rc == 0 && i < action->count; i++) {
        const struct row row = {.key = action->entries[i].row, .cells = &action->entries[i].cell, .count = 1};
        rc = loader_add(loader, &row, &player->call);
    }
    if (rc == 0 && action->flag)
        rc = loader_commit(loader, &report, &player->call);
    loader_close(loader);
    return rc;
}

/* ---- Administration ---- */

int perform_request(struct player *player, const struct step *step)
{
    return store_administer(player->store, &step->request, &player->call);
}

/* For the model's players that need no reference, and expect success. */
static int perform_as_model(struct player *player, const struct step *step,
                            bool (*play)(struct model_run *run, const struct action *action))
{
    struct model_run run = {.store = player->store, .call = {ALLOWED}};
    const bool right = play(&run, &step->action);
    if (!right && run.call.error.code == 0)
        player_fail(player, "%s", buffer_text(&run.log));
    player->call.error = run.call.error;
    run_free(&run);
    return right ? 0 : player->call.error.code;
}

int perform_schema(struct player *player, const struct step *step)
{
    return perform_as_model(player, step, play_schema);
}

int perform_upkeep(struct player *player, const struct step *step)
{
    return perform_as_model(player, step, play_upkeep);
}

/* ---- Reads ---- */

static int build_filter(const struct naive_filter *naive, struct filter **filter, struct error *err)
{
    int rc = naive->root ? filter_add_text(filter, naive->text, err) : 0;
    for (size_t i = 0; rc == 0 && i < naive->where_count; i++)
        rc = filter_add_where(filter, naive->wheres[i].term, err);
    return rc;
}

int perform_get(struct player *player, const struct step *step)
{
    const struct action *action = &step->action;
    const struct selection *selection = &action->request.scan.selection;
    struct rows rows;
    const int rc = store_get(player->store, model_table(action->table), action->keys, action->count,
                             selection, &player->arena, &rows, &player->call);
    if (rc == 0)
        hash_rows(&player->answer, &rows, selection->detail);
    return rc;
}

int perform_scan(struct player *player, const struct step *step)
{
    const char *table = model_table(step->action.table);
    struct scan_request request = step->action.request;
    struct filter *filter = NULL;
    struct scanner *scanner = NULL;
    struct rows batch;
    uint64_t count = 0;
    int rc = build_filter(&step->action.filter, &filter, &player->call.error);
    request.scan.filter = filter;
    if (rc == 0)
        rc = scanner_open(player->store, table, &request, &scanner, &player->call);
    while (rc >= 0 && (rc = scanner_next(scanner, &batch, &player->call)) > 0)
        hash_rows(&player->answer, &batch, request.scan.selection.detail);
    scanner_close(scanner);
    if (rc == 0)
        rc = scanner_count(player->store, table, &request, &count, &player->call);
    hash_number(&player->answer, (int64_t)count);
    filter_free(filter);
    return rc;
}
