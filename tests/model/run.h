/* One history being played, as the files of the driver share it. Each step returns whether all was right. */
#pragma once

#include "tests/model/driver.h"
#include "tests/model/history.h"

/* How far a reader has come through the entries that it should return. */
struct reading {
    struct scan scan;
    struct buffer expected;
    size_t at;
    bool keys_only; /* any cell may stand for its row */
    bool in_row;    /* the last part was partial */
    int64_t valid_ms;
};

struct model_run {
    const struct subject *subject;
    struct store *store;
    struct call call;
    struct arena arena;   /* lasts for the history */
    struct arena scratch; /* lasts for one action */
    struct world world;
    struct cursor *cursors[CURSOR_COUNT];
    struct reading readings[CURSOR_COUNT];
    struct buffer log;
};

/* Adds to the log, and returns false. */
bool run_fail(struct model_run *run, const char *format, ...) PRINTF_LIKE(2);

/* Compares what a call returned with what it should have. */
bool run_expect(struct model_run *run, const char *what, int rc, int expected);

bool run_play(struct model_run *run, const struct action *action);

/* Its cursors and its store must be closed. */
void run_free(struct model_run *run);

/* reads.c */
bool check_get(struct model_run *run, const struct action *action);
bool check_scan(struct model_run *run, const struct action *action);
bool check_filter(struct model_run *run, const struct action *action);
bool check_cursor(struct model_run *run, const struct action *action);
bool check_table(struct model_run *run, size_t table, struct key_range range);
void close_cursor(struct model_run *run, size_t slot);

/* writes.c */
bool play_mutations(struct model_run *run, const struct action *action);
bool play_move(struct model_run *run, const struct action *action);
bool play_load(struct model_run *run, const struct action *action);

/* admin.c */
bool play_schema(struct model_run *run, const struct action *action);
bool play_upkeep(struct model_run *run, const struct action *action);
bool play_truncate(struct model_run *run, const struct action *action);
bool play_drop(struct model_run *run, const struct action *action);
bool play_rename(struct model_run *run, const struct action *action);
bool play_snapshot(struct model_run *run, const struct action *action);
bool play_clone(struct model_run *run, const struct action *action);
bool play_restore(struct model_run *run, const struct action *action);
bool play_reopen(struct model_run *run, const struct action *action);
