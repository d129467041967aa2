/* Whole files going in and out of a store, for the tests of imports and exports. */
#pragma once

#include "engine/export/output.h"
#include "engine/import/import.h"
#include "tests/support/call.h"
#include "tests/support/scratch_store.h"

#define TABLE "default:t"

struct fixture {
    struct scratch_store *scratch;
    struct store *store;
    struct call call;
    struct buffer text; /* what the last helper returned */
};

#define assert_ok(fixture, rc) assert_succeeds(rc, &(fixture)->call.error)

static inline void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("expected \"%s\" in \"%s\"", part, text);
}

static inline void create_table(struct fixture *fixture, const char *table, const char *families)
{
    scratch_create_table(fixture->scratch, table, families, "3");
}

static inline void truncate_table(struct fixture *fixture, const char *table)
{
    scratch_administer(fixture->scratch, (struct admin){.verb = ADMIN_TRUNCATE_TABLE, .table = table});
}

static inline int fixture_set_up(void **state)
{
    struct scratch_store *scratch = scratch_store_open((struct store_options){0});
    struct fixture *fixture = *state = ARENA_NEW(&scratch->arena, struct fixture, 1);
    *fixture = (struct fixture){.scratch = scratch, .store = scratch->store, .call = {ALLOWED}};
    create_table(fixture, TABLE, "cf");
    return 0;
}

static inline int fixture_tear_down(void **state)
{
    struct fixture *fixture = *state;
    void *scratch = fixture->scratch;
    buffer_free(&fixture->text);
    return scratch_store_teardown(&scratch);
}

#define FIXTURE_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_set_up, fixture_tear_down)

/* `path` is what follows `.import/`. Feeds `step` bytes at a time, and leaves the closing message or the
 * refusal in the call's error. */
static inline int import_in_steps(struct fixture *fixture, const char *table, const char *path,
                                  struct slice file, size_t step)
{
    const char *name = basename(path);
    char *terms = strndup(path, (size_t)(name - path));
    struct importer *importer = NULL;
    int rc = importer_open(fixture->store, table, terms, slice_of(name), &importer, &fixture->call);
    free(terms);
    for (; rc == 0 && file.len > 0; file = slice_tail(file, MIN(step, file.len)))
        rc = importer_feed(importer, slice_head(file, step), &fixture->call);
    if (rc == 0)
        rc = importer_commit(importer, &fixture->call);
    if (importer) {
        struct progress progress;
        importer_progress(importer, &progress);
        assert_int_equal(progress.outcome.code, rc);
        fixture->call.error = progress.outcome;
    }
    importer_close(importer);
    return rc;
}

static inline void import_text(struct fixture *fixture, const char *path, const char *file)
{
    assert_ok(fixture, import_in_steps(fixture, TABLE, path, slice_of(file), SIZE_MAX));
}

/* `path` is what follows `.scan/`. */
static inline int open_output(struct fixture *fixture, const char *table, const char *path,
                              struct output **output)
{
    const char *name = basename(path);
    char *terms = strndup(path, (size_t)(name - path));
    enum output_kind kind;
    assert_true(output_find(slice_of(name), &kind));
    const int rc = output_open(fixture->store, table, terms, kind, output, &fixture->call);
    free(terms);
    return rc;
}

static inline void read_to_end(struct fixture *fixture, struct output *output, struct buffer *out)
{
    struct slice bytes;
    buffer_clear(out);
    do {
        assert_ok(fixture, output_read(output, out->len, MIB, &bytes, &fixture->call));
        buffer_add(out, bytes);
    } while (bytes.len > 0);
}

static inline const char *scan_table(struct fixture *fixture, const char *table, const char *path)
{
    struct output *output = NULL;
    assert_ok(fixture, open_output(fixture, table, path, &output));
    read_to_end(fixture, output, &fixture->text);
    output_close(output);
    return buffer_text(&fixture->text);
}

static inline const char *scan(struct fixture *fixture, const char *path)
{
    return scan_table(fixture, TABLE, path);
}
