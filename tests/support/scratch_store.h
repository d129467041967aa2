/* An embedded store in a sandbox, for cmocka tests. Each helper asserts that it succeeds. */
#pragma once

#include "engine/open/open.h"
#include "engine/store/store.h"
#include "tests/support/call.h"
#include "tests/support/cmocka.h"
#include "tests/support/sandbox.h"

struct scratch_store {
    struct sandbox sandbox;
    struct store *store;
    struct call call;
    struct arena arena;
};

#define assert_succeeds(rc, err) assert_string_equal((rc) < 0 ? (err)->message : "", "")

/* The options' env is replaced by the sandbox's. */
static inline struct scratch_store *scratch_store_open(struct store_options options)
{
    struct scratch_store *scratch = calloc(1, sizeof *scratch);
    if (!scratch)
        abort();
    scratch->call = (struct call){ALLOWED};
    sandbox_open(&scratch->sandbox);
    options.env = &scratch->sandbox.env;
    assert_succeeds(store_open(scratch->sandbox.path, &options, &scratch->store, &scratch->call.error),
                    &scratch->call.error);
    return scratch;
}

/* A fixture whose state is a struct scratch_store. */
static inline int scratch_store_setup(void **state)
{
    *state = scratch_store_open((struct store_options){OPEN_TO_READERS});
    return 0;
}

static inline int scratch_store_teardown(void **state)
{
    struct scratch_store *scratch = *state;
    const int rc = store_close(scratch->store, &scratch->call.error);
    sandbox_close(&scratch->sandbox);
    arena_free(&scratch->arena);
    free(scratch);
    return rc;
}

static inline void scratch_administer(struct scratch_store *scratch, struct admin request)
{
    assert_succeeds(store_administer(scratch->store, &request, &scratch->call), &scratch->call.error);
}

/* `families` has spaces between the names; each keeps `versions` versions. */
static inline void scratch_create_table(struct scratch_store *scratch, const char *table,
                                        const char *families, const char *versions)
{
    struct error *err = &scratch->call.error;
    struct table_schema schema;
    schema_init(&schema);
    while (*families) {
        const size_t len = strcspn(families, " ");
        struct family_schema *family;
        assert_succeeds(schema_add_family(&schema, slice_at(families, len), &scratch->arena, &family, err),
                        err);
        assert_succeeds(
            family_restore_setting(family, slice_of("VERSIONS"), slice_of(versions), &scratch->arena, err),
            err);
        families += len + (families[len] == ' ');
    }
    scratch_administer(scratch,
                       (struct admin){.verb = ADMIN_CREATE_TABLE, .table = table, .schema = &schema});
}

/* A timestamp of 0 is none. */
static inline void scratch_put(struct scratch_store *scratch, const char *table, const char *row,
                               const char *column, struct slice value, int64_t timestamp)
{
    const struct operation put = {.column = column_parse(slice_of(column)),
                                  .value = value,
                                  .has_timestamp = timestamp != 0,
                                  .timestamp = timestamp};
    const struct mutation mutation = {.row = slice_of(row), .operations = &put, .count = 1};
    assert_succeeds(store_mutate(scratch->store, table, &mutation, 1, NULL, &scratch->call),
                    &scratch->call.error);
}
