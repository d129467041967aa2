#include "tests/fuzz/forgery.h"

#include <fnmatch.h>

#include "engine/store.h"
#include "tests/crash/sim.h"

#define DATA_PATH "/data"
#define TABLE "default:t"
#define WINDOW_BYTES 16
#define FAR_MS 100000

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

static struct sim *sound_disk;
static char forged_path[64];
static struct buffer sound_content;

static struct store *store;
static struct call call;
static struct arena arena;

static int open_store(struct sim *sim)
{
    const struct store_options options = {.memory_bytes = MIB, .env = &sim->env, .manual_upkeep = true};
    return store_open(DATA_PATH, &options, &store, &call.error);
}

static int administer(const char *table, enum admin_verb verb, const char *name)
{
    return store_administer(store, &(struct admin){.verb = verb, .table = table, .name = name}, &call);
}

static int change(const char *table, const char *row, const char *column, struct operation operation)
{
    operation.column = column ? column_parse(slice_of(column)) : (struct column){.scope = SCOPE_ROW};
    const struct mutation mutation = {.row = slice_of(row), .operations = &operation, .count = 1};
    return store_mutate(store, table, &mutation, 1, NULL, &call);
}

/* ---- The sound store ---- */

static void create_table(void)
{
    static const char *const settings[][3] = {
        {"f", "VERSIONS", "3"},         {"f", "BLOCKSIZE", "32"}, {"f", "COMPRESSION", "NONE"},
        {"f", "BLOOMFILTER", "ROWCOL"}, {"e", "TTL", "50"},       {"e", "MIN_VERSIONS", "1"},
    };
    struct table_schema schema;
    struct family_schema *family;
    schema_init(&schema);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        REQUIRE(schema_add_family(&schema, slice_of(settings[i][0]), &arena, &family, &call.error) == 0 &&
                family_restore_setting(family, slice_of(settings[i][1]), slice_of(settings[i][2]), &arena,
                                       &call.error) == 0);
    const struct admin request = {.verb = ADMIN_CREATE_TABLE, .table = TABLE, .schema = &schema};
    REQUIRE(store_administer(store, &request, &call) == 0);
}

/* Something of each kind: versions, floors, a TTL, a large value, and a row that spans blocks. */
static void write_cells(void)
{
    static const char large[80] = "large";
    static const struct {
        const char *row;
        const char *column;
        struct operation operation;
    } changes[] = {
        {"a", "f:q", {.value = SLICE_LITERAL("1")}},
        {"a", "f:q", {.kind = OPERATION_APPEND, .value = SLICE_LITERAL("2")}},
        {"a", "e:q", {.value = SLICE_LITERAL("aging")}},
        {"b", NULL, {.kind = OPERATION_DELETE}},
        {"b", "f:q", {.value = SLICE_LITERAL("anew")}},
        {"c", "f:q", {.value = SLICE_LITERAL("early"), .has_timestamp = true, .timestamp = 5}},
        {"c", "f:r", {.value = SLICE_LITERAL("brief"), .ttl_ms = FAR_MS / 2}},
        {"c", "f:s", {.value = SLICE_LITERAL("gone")}},
        {"c", "f:s", {.kind = OPERATION_DELETE}},
        {"d", "f:q", {.value = {(const uint8_t *)large, sizeof large}}},
        {"m", "f:a", {.value = SLICE_LITERAL("a value that fills a block alone")}},
        {"m", "f:q", {.value = SLICE_LITERAL("a value that fills a block alone")}},
        {"m", "f:q", {.value = SLICE_LITERAL("a value that fills a block alone")}},
        {"m", "f:z", {.value = SLICE_LITERAL("end")}},
        {"z", "f:q", {.value = SLICE_LITERAL("last")}},
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        REQUIRE(change(TABLE, changes[i].row, changes[i].column, changes[i].operation) == 0);
}

static int note_name(UNUSED void *context, const char *name)
{
    char path[sizeof forged_path];
    (void)snprintf(path, sizeof path, DATA_PATH "/%s", name);
    if (fnmatch(forgery.pattern, name, 0) == 0 && strcmp(path, forged_path) > 0)
        memcpy(forged_path, path, sizeof path);
    return 0;
}

static void read_sound_content(const struct env *env)
{
    int fd;
    uint64_t size;
    REQUIRE(env->list_dir(env, DATA_PATH, note_name, NULL) == 0 &&
            env->open(env, forged_path, ENV_READ, &fd) == 0);
    REQUIRE(env->size(env, fd, &size) == 0 &&
            env->read(env, fd, 0, buffer_push(&sound_content, size), size) == 0);
    env->close(env, fd);
    while (!forgery.keeps_size && sound_content.data[sound_content.len - 1] == 0)
        sound_content.len--;
}

static void make_sound_store(void)
{
    if (sound_disk)
        return;
    sound_disk = sim_new();
    REQUIRE(open_store(sound_disk) == 0);
    create_table();
    write_cells();
    REQUIRE(administer(TABLE, ADMIN_SNAPSHOT, "s") == 0 && administer(TABLE, ADMIN_SPLIT, NULL) == 0);
    REQUIRE(administer(NULL, ADMIN_CREATE_NAMESPACE, "n") == 0);
    REQUIRE(change(TABLE, "e", "f:q", (struct operation){0}) == 0);
    write_cells();
    REQUIRE(administer(TABLE, ADMIN_FLUSH, NULL) == 0);
    write_cells();
    REQUIRE(store_close(store, &call.error) == 0);
    read_sound_content(&sound_disk->env);
}

/* ---- Using the forged store ---- */

/* Any call may be refused, but must say why. */
static bool went_well(int rc)
{
    REQUIRE(rc >= 0 || (rc == call.error.code && call.error.message[0] != '\0' && rc != -ENOMEM));
    return rc >= 0;
}

/* Reads every byte, for the sanitizers to judge. */
static void touch_rows(const struct rows *rows)
{
    struct buffer copy = {0};
    for (size_t at = 0; at < rows->count; at++) {
        const struct row *row = &rows->rows[at];
        buffer_set(&copy, row->key);
        for (size_t i = 0; i < row->count; i++) {
            buffer_add(&copy, row->cells[i].qualifier);
            if (row->cells[i].value.data)
                buffer_add(&copy, row->cells[i].value);
        }
    }
    buffer_free(&copy);
}

static void scan(const char *table, const struct selection *selection, bool reversed)
{
    struct cursor *cursor;
    struct rows batch;
    struct slice *cuts;
    size_t count;
    if (!went_well(store_scan(store, table, &(struct scan){.reversed = reversed, .selection = *selection},
                              &cursor, &call)))
        return;
    struct column *columns;
    int rc = cursor_columns(cursor, &arena, &columns, &count, &call);
    if (went_well(rc))
        rc = cursor_partition(cursor, 64, &arena, &cuts, &count, &call);
    for (int pass = 0; pass < 2 && went_well(rc); pass++) {
        while ((rc = cursor_next(cursor, &batch, &call)) > 0)
            touch_rows(&batch);
        if (went_well(rc))
            rc = cursor_seek(cursor, slice_of("m"), &call);
    }
    cursor_close(cursor);
}

static void read_every_way(const char *table)
{
    static const char keys[] = "abcdmz";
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
            if (went_well(store_get(store, table, &(struct slice){(const uint8_t *)key, 1}, 1, selection,
                                    &arena, &rows, &call)))
                touch_rows(&rows);
        scan(table, selection, false);
        scan(table, selection, true);
    }
}

static void use_table(struct sim *sim, const char *table)
{
    static const enum admin_verb verbs[] = {ADMIN_SPLIT, ADMIN_UPKEEP, ADMIN_MAJOR_COMPACT};
    struct region_info *regions;
    size_t count;
    read_every_way(table);
    went_well(store_regions(store, table, &arena, &regions, &count, &call));
    went_well(
        change(table, "m", "f:q", (struct operation){.kind = OPERATION_APPEND, .value = slice_of("+")}));
    went_well(change(table, "c", "f:q", (struct operation){.kind = OPERATION_DELETE_VERSION}));
    went_well(change(table, "d", NULL, (struct operation){.kind = OPERATION_SET_TTL, .ttl_ms = 2 * FAR_MS}));
    sim->now += FAR_MS;
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        went_well(administer(table, verbs[i], NULL));
    scan(table, &(struct selection){0}, false);
}

static void use_store(struct sim *sim)
{
    const char **tables;
    size_t count;
    struct store_status status;
    REQUIRE(store_tables(store, NULL, &arena, &tables, &count, &call) == 0);
    for (size_t i = 0; i < count; i++)
        use_table(sim, tables[i]);
    if (went_well(administer("default:clone", ADMIN_CLONE_SNAPSHOT, "s")))
        scan("default:clone", &(struct selection){0}, false);
    REQUIRE(store_status(store, &arena, &status, &call) == 0 && store_close(store, &call.error) == 0);

    /* What the store has itself written since must be sound. */
    REQUIRE(open_store(sim) == 0 && store_close(store, &call.error) == 0);
}

/* ---- What libFuzzer calls ---- */

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    struct random random = {seed};
    make_sound_store();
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
    make_sound_store();
    struct sim *sim = sim_copy(sound_disk);
    struct buffer content = {0};
    int fd;
    buffer_add(&content, slice_at(data, size));
    forgery.seal(&content, strtoull(basename(forged_path), NULL, 10));
    REQUIRE(sim->env.open(&sim->env, forged_path, ENV_CREATE, &fd) == 0 &&
            sim->env.write(&sim->env, fd, 0, buffer_slice(&content)) == 0);
    sim->env.close(&sim->env, fd);
    buffer_free(&content);

    const int rc = open_store(sim);
    REQUIRE(rc == 0 || rc == -EBADMSG || rc == -EPROTONOSUPPORT);
    if (went_well(rc))
        use_store(sim);
    arena_free(&arena);
    REQUIRE(sim_free(sim) == 0);
    return 0;
}
