#include "tests/fuzz/forgery.h"

#include <fnmatch.h>

#include "engine/lsm/offline/offline.h"
#include "engine/lsm/types/coding.h"
#include "tests/fuzz/specimen.h"

#define WINDOW_BYTES 16
#define REPAIR_EVERY 8 /* inputs; a repair takes several times as long as the rest */

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

static char forged_path[64];
static struct buffer sound_content;

struct trial {
    struct specimen specimen;
    bool repaired;      /* so nothing may be damaged any more */
    struct buffer seen; /* all that has been read, for the sanitizers to judge and for comparing */
};

/* ---- The file ---- */

static int note_name(UNUSED void *context, const char *name)
{
    char path[sizeof forged_path];
    (void)snprintf(path, sizeof path, SPECIMEN_PATH "/%s", name);
    if (fnmatch(forgery.pattern, name, 0) == 0 && strcmp(path, forged_path) > 0)
        memcpy(forged_path, path, sizeof path);
    return 0;
}

static void find_sound_content(void)
{
    if (sound_content.len > 0)
        return;
    struct sim *sim = specimen_disk();
    const struct env *env = &sim->env;
    int fd;
    uint64_t size;
    REQUIRE(env->list_dir(env, SPECIMEN_PATH, note_name, NULL) == 0 &&
            env->open(env, forged_path, ENV_READ, &fd) == 0);
    REQUIRE(env->size(env, fd, &size) == 0 &&
            env->read(env, fd, 0, buffer_push(&sound_content, size), size) == 0);
    env->close(env, fd);
    sim_free(sim);
    while (!forgery.keeps_size && sound_content.data[sound_content.len - 1] == 0)
        sound_content.len--;
}

static struct sim *forged_disk(struct slice input)
{
    struct sim *sim = specimen_disk();
    struct buffer content = {0};
    int fd;
    buffer_add(&content, input);
    forgery.seal(&content, strtoull(basename(forged_path), NULL, 10));
    REQUIRE(sim->env.open(&sim->env, forged_path, ENV_CREATE, &fd) == 0 &&
            sim->env.write(&sim->env, fd, 0, buffer_slice(&content)) == 0);
    sim->env.close(&sim->env, fd);
    buffer_free(&content);
    return sim;
}

/* ---- Using the store ---- */

/* Any call may be refused, but must say why. */
static bool went_well(const struct trial *trial, int rc)
{
    const struct error *err = &trial->specimen.call.error;
    REQUIRE(rc >= 0 || (rc == err->code && err->message[0] != '\0' && rc != -ENOMEM));
    REQUIRE(rc != -EBADMSG || !trial->repaired);
    return rc >= 0;
}

static void see_rows(struct trial *trial, const struct rows *rows)
{
    for (const struct row *row = rows->rows; row && row < rows->rows + rows->count; row++) {
        for (size_t i = 0; i < row->count; i++) {
            buffer_add(&trial->seen, row->key);
            buffer_add(&trial->seen, row->cells[i].qualifier);
            if (row->cells[i].value.data)
                buffer_add(&trial->seen, row->cells[i].value);
        }
    }
}

static void scan(struct trial *trial, const char *table, const struct selection *selection, bool reversed)
{
    struct call *call = &trial->specimen.call;
    const struct scan scan = {.reversed = reversed, .selection = *selection};
    struct cursor *cursor;
    struct rows batch;
    struct column *columns;
    struct slice *cuts;
    size_t count;
    if (!went_well(trial, store_scan(trial->specimen.store, table, &scan, &cursor, call)))
        return;
    int rc = cursor_columns(cursor, &trial->specimen.arena, &columns, &count, call);
    if (went_well(trial, rc))
        rc = cursor_partition(cursor, 64, &trial->specimen.arena, &cuts, &count, call);
    for (int pass = 0; pass < 2 && went_well(trial, rc); pass++) {
        while ((rc = cursor_next(cursor, &batch, call)) > 0)
            see_rows(trial, &batch);
        if (went_well(trial, rc))
            rc = cursor_seek(cursor, slice_of("m"), call);
    }
    cursor_close(cursor);
}

static void read_every_way(struct trial *trial, const char *table)
{
    static const char keys[] = "abcdmz";
    struct specimen *specimen = &trial->specimen;
    const struct column column = column_parse(slice_of("f:q"));
    const struct selection selections[] = {
        {.versions = ALL_VERSIONS, .scratch = true},
        {.columns = &column, .column_count = 1},
        {.detail = DETAIL_FIRST},
    };
    for (const struct selection *selection = selections; selection < selections + COUNT_OF(selections);
         selection++) {
        struct rows rows;
        for (const char *key = keys; *key; key++)
            if (went_well(trial, store_get(specimen->store, table, &(struct slice){(const uint8_t *)key, 1},
                                           1, selection, &specimen->arena, &rows, &specimen->call)))
                see_rows(trial, &rows);
        scan(trial, table, selection, false);
        scan(trial, table, selection, true);
    }
}

static const struct operation append = {.kind = OPERATION_APPEND, .value = SLICE_LITERAL("+")};
static const struct operation set_ttl = {.kind = OPERATION_SET_TTL, .ttl_ms = 2 * SPECIMEN_LIFE_MS};

static void change(struct trial *trial, const char *table, const char *row, const char *column,
                   struct operation operation)
{
    went_well(trial, specimen_change(&trial->specimen, table, slice_of(row), slice_of(column), operation));
}

static void use_table(struct trial *trial, const char *table)
{
    static const enum admin_verb verbs[] = {ADMIN_SPLIT, ADMIN_BACKGROUND_WORK, ADMIN_MAJOR_COMPACT};
    struct specimen *specimen = &trial->specimen;
    struct region_info *regions;
    size_t count;
    read_every_way(trial, table);
    went_well(trial,
              store_regions(specimen->store, table, &specimen->arena, &regions, &count, &specimen->call));
    change(trial, table, "m", "f:q", append);
    change(trial, table, "c", "f:q", (struct operation){.kind = OPERATION_DELETE_VERSION});
    change(trial, table, "d", "", set_ttl);
    specimen->sim->now += SPECIMEN_LIFE_MS;
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        went_well(trial, specimen_administer(specimen, table, verbs[i], NULL));
}

static uint64_t digest_tables(struct trial *trial, const char **tables, size_t count)
{
    buffer_clear(&trial->seen);
    for (size_t i = 0; i < count; i++)
        scan(trial, tables[i], &(struct selection){0}, false);
    return key_hash(buffer_slice(&trial->seen));
}

/* Closes it too. */
static void use_store(struct trial *trial)
{
    struct specimen *specimen = &trial->specimen;
    const char **tables;
    size_t count;
    struct store_status status;
    REQUIRE(store_tables(specimen->store, NULL, &specimen->arena, &tables, &count, &specimen->call) == 0);
    if (count > 0)
        use_table(trial, tables[0]);
    if (went_well(trial,
                  specimen_administer(specimen, "default:clone", ADMIN_CLONE_SNAPSHOT, SPECIMEN_SNAPSHOT)))
        scan(trial, "default:clone", &(struct selection){0}, false);
    REQUIRE(store_status(specimen->store, &specimen->arena, &status, &specimen->call) == 0);

    /* What the store has itself written since must be sound. */
    for (size_t i = 0; i < count; i++) {
        change(trial, tables[i], "z", "f:q", append);
        change(trial, tables[i], "m", "", set_ttl);
    }
    const uint64_t before = digest_tables(trial, tables, count);
    specimen_close(specimen);
    REQUIRE(specimen_open(specimen) == 0);
    REQUIRE(digest_tables(trial, tables, count) == before);
    specimen_close(specimen);
}

/* ---- The offline tools ---- */

static int see_text(void *seen, struct slice text, UNUSED struct error *err)
{
    buffer_add(seen, text);
    return 0;
}

/* Returns whether the store is then sound, as a store of this format must be. */
static bool repair(struct trial *trial)
{
    const struct env *env = &trial->specimen.sim->env;
    struct error *err = &trial->specimen.call.error;
    struct verdict verdict;
    went_well(trial, offline_dump(forged_path, env, &(struct dump_sink){see_text, &trial->seen}, err));
    const int rc = offline_repair(SPECIMEN_PATH, env, NULL, &verdict, err);
    REQUIRE(rc == 0 || rc == -EPROTONOSUPPORT || rc == -EOVERFLOW);
    return rc == 0;
}

static void try_input(struct slice input, bool repair_first)
{
    struct trial trial = {.specimen.sim = forged_disk(input)};
    trial.repaired = repair_first && repair(&trial);
    const int rc = specimen_open(&trial.specimen);
    REQUIRE(rc == 0 || rc == -EBADMSG || rc == -EPROTONOSUPPORT);
    if (went_well(&trial, rc))
        use_store(&trial);
    buffer_free(&trial.seen);
    specimen_free(&trial.specimen);
}

/* ---- What libFuzzer calls ---- */

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    struct random random = {seed};
    find_sound_content();
    REQUIRE(sound_content.len <= max_size);
    if (size < WINDOW_BYTES || random_below(&random, 200) == 0)
        size = (size_t)(slice_write(data, buffer_slice(&sound_content)) - data);
    if (!forgery.keeps_size && random_chance(&random, 50))
        return LLVMFuzzerMutate(data, size, max_size);

    /* Most of a small store file is its bloom filter, which is nearly all zeros. */
    uint8_t *window;
    do
        window = data + random_below(&random, size - WINDOW_BYTES + 1);
    while (window[0] == 0 && !random_chance(&random, 10));
    const size_t len = 1 + random_below(&random, WINDOW_BYTES);
    LLVMFuzzerMutate(window, len, len);
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct slice input = slice_at(data, size);
    find_sound_content();
    try_input(input, false);
    if (key_hash(input) % REPAIR_EVERY == 0)
        try_input(input, true);
    return 0;
}
