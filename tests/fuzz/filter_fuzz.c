/* Any text is refused with a message, or gives a filter that can be planned and applied. */
#include "engine/base/escape.h"
#include "engine/filter/evaluator.h"
#include "tests/fuzz/fuzz.h"

static const struct cell cells[] = {
    {SLICE_LITERAL("f"), SLICE_LITERAL(""), SLICE_LITERAL("\xFF\x00\x00\x01"), 1, NEVER},
    {SLICE_LITERAL("f"), SLICE_LITERAL("q"), SLICE_LITERAL("12\n"), 2, NEVER},
    {SLICE_LITERAL("f"), SLICE_LITERAL("q"), SLICE_LITERAL("aé"), 1, NEVER},
    {SLICE_LITERAL("g"), SLICE_LITERAL("q"), SLICE_LITERAL(""), 2, NEVER},
};
static const struct row rows[] = {{SLICE_LITERAL("a"), cells, 4, false},
                                  {SLICE_LITERAL("b"), cells + 2, 2, false}};

static void apply(const struct filter *filter)
{
    struct family_schema families[] = {{.name = SLICE_LITERAL("f")}, {.name = SLICE_LITERAL("g")}};
    const struct table_schema schema = {.families = families, .family_count = COUNT_OF(families)};
    const struct scan scan = {.filter = filter};
    struct arena arena = {0};
    struct error err;
    struct key_set keys;
    struct cell_plan plan;
    struct evaluator *evaluator = NULL;
    REQUIRE(plan_keys(&scan, NULL, 0, &arena, &keys, &err) == 0);
    if (plan_cells(filter, &scan.selection, "default:t", &schema, &arena, &plan, &err) == 0) {
        struct row out[COUNT_OF(rows)];
        size_t count = COUNT_OF(rows);
        REQUIRE(evaluator_new(&scan, &plan, &evaluator, &err) == 0);
        REQUIRE(evaluator_apply(evaluator, rows, &count, out, &arena, &err) == 0 || err.code == -EINVAL);
        for (size_t i = 0; i < count; i++) {
            bool planned = false;
            for (size_t j = 0; j < keys.count; j++)
                planned |= key_range_holds(keys.ranges[j], out[i].key);
            REQUIRE(planned && out[i].count > 0);
        }
    }
    evaluator_free(evaluator);
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int (*const adders[])(struct filter **, struct slice,
                          struct error *) = {filter_add_text, filter_add_where, filter_add_integer};
    for (size_t i = 0; i < COUNT_OF(adders); i++) {
        struct filter *filter = NULL;
        struct error err;
        int rc = adders[i](&filter, slice_at(data, size), &err);
        if (rc == 0)
            rc = filter_supply_family(filter, slice_of("f"), &err);
        if (rc == 0)
            apply(filter);
        else
            REQUIRE(rc == -EINVAL && utf8_valid(slice_of(err.message)) && !strchr(err.message, '\n'));
        filter_free(filter);
    }
    return 0;
}
