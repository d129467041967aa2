#include "engine/query/import.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/base/escape.h"
#include "engine/query/dump.h"
#include "engine/query/file_reader.h"
#include "engine/query/mapping.h"

struct importer {
    struct store *store;
    struct arena arena;
    struct import_terms terms;
    struct table_info table;
    struct file_reader reader;
    struct mapping mapping;
    struct arena row_arena; /* holds the cells of one record */
    struct loader *loader;
    struct load_report report;
    struct error outcome;
};

static int open_loader(struct importer *importer, struct call *call)
{
    const struct load load = {.timestamped = importer->mapping.dump, .ttl_ms = importer->terms.ttl_ms};
    loader_close(importer->loader);
    importer->loader = NULL;
    return store_load(importer->store, importer->mapping.table, &load, &importer->loader, call);
}

static int set_up(struct importer *importer, const char *table, const char *terms, struct slice file_name,
                  struct call *call)
{
    struct error *err = &call->error;
    importer->mapping = (struct mapping){
        .table = arena_text(&importer->arena, slice_of(table)),
        .schema = &importer->table.schema,
        .terms = &importer->terms,
        .arena = &importer->arena,
    };
    int rc = import_terms_parse(terms, file_name, &importer->arena, &importer->terms, err);
    if (rc == 0)
        rc = store_describe_if_shown(importer->store, table, &importer->arena, &importer->table, call);
    if (rc == 0)
        rc = mapping_start(&importer->mapping, err);
    if (rc == 0)
        rc = file_reader_open(&importer->reader, &importer->terms, err);
    return rc < 0 ? rc : open_loader(importer, call);
}

int importer_open(struct store *store, const char *table, const char *terms, struct slice file_name,
                  struct importer **out, struct call *call)
{
    struct importer *importer = calloc(1, sizeof *importer);
    if (!importer)
        return error_no_memory(&call->error);
    importer->store = store;
    const int rc = set_up(importer, table, terms, file_name, call);
    if (rc < 0)
        importer_close(importer);
    else
        *out = importer;
    return rc;
}

/* CSV may have the header of a dump, but a real dump would be changed by its rules. */
static int check_dump_as_csv(const struct importer *importer, struct slice text, uint64_t line,
                             struct error *err)
{
    if (!importer->mapping.dump || importer->terms.format != IMPORT_CSV ||
        (importer->reader.csv.separator != '\t' && !(backslashes_in(text) & BACKSLASH_ESCAPING)))
        return 0;
    return error_set(
        err, -EINVAL,
        "line %" PRIu64
        ": a dump's \\xHH and quotes mean something else in CSV; load it as it was exported, with format=tsv",
        line);
}

static int take_record(struct importer *importer, struct fields fields, struct call *call)
{
    struct arena *arena = &importer->row_arena;
    const struct slice text = slice_at(fields.text, importer->reader.record.text.len);
    arena_reset(arena);
    struct row row;
    int rc = check_dump_as_csv(importer, text, fields.line, &call->error);
    if (rc == 0)
        rc = mapping_map_record(&importer->mapping, &fields, arena, &row, &call->error);
    if (rc <= 0) /* only the header tells a dump, which needs another kind of load */
        return rc == 0 && importer->mapping.dump ? open_loader(importer, call) : rc;
    return loader_add_line(importer->loader, &row, fields.line, call);
}

static int take_records(struct importer *importer, struct call *call)
{
    struct fields fields;
    int rc;
    while ((rc = file_reader_next(&importer->reader, &fields, &call->error)) > 0) {
        rc = take_record(importer, fields, call);
        if (rc < 0)
            return rc;
    }
    return rc < 0 ? rc : call_check_cancelled(call);
}

/* Makes the first failure that of every later call. */
static int settle(struct importer *importer, int rc, struct call *call)
{
    if (rc < 0)
        importer->outcome = call->error;
    else if (importer->outcome.code < 0)
        call->error = importer->outcome;
    return importer->outcome.code;
}

int importer_feed(struct importer *importer, struct slice bytes, struct call *call)
{
    int rc = settle(importer, 0, call);
    while (rc == 0 && bytes.len > 0) {
        const struct slice step = slice_head(bytes, FILE_STEP_BYTES);
        bytes = slice_tail(bytes, step.len);
        file_reader_add(&importer->reader, step);
        rc = take_records(importer, call);
    }
    return settle(importer, rc, call);
}

/* A key that was merely the first field is named, since rows that share it have merged. */
static void write_closing_message(struct importer *importer)
{
    const uint64_t rows = importer->mapping.rows;
    const uint64_t expired = importer->report.expired_cells;
    const struct slice key = importer->mapping.key_name;
    char note[sizeof(struct shown) + 32] = "";
    if (expired > 0)
        (void)snprintf(note, sizeof note, "; %" PRIu64 " cell%s had already expired", expired,
                       expired == 1 ? "" : "s");
    else if (key.len > 0 && !slice_is(key, KEY_NAME) && importer->terms.key.len == 0)
        (void)snprintf(note, sizeof note, ", keyed by %s", SHOWN(key));
    error_describe(&importer->outcome, 0, REASON_NONE, "imported %" PRIu64 " row%s%s", rows,
                   rows == 1 ? "" : "s", note);
}

int importer_commit(struct importer *importer, struct call *call)
{
    int rc = settle(importer, 0, call);
    if (rc == 0) {
        file_reader_end(&importer->reader);
        rc = take_records(importer, call);
    }
    if (rc == 0)
        rc = loader_commit(importer->loader, &importer->report, call);
    if (rc == 0)
        write_closing_message(importer);
    return settle(importer, rc, call);
}

void importer_progress(const struct importer *importer, struct transfer *out)
{
    *out = (struct transfer){
        .rows = importer->mapping.rows,
        .expired_cells = importer->report.expired_cells,
        .outcome = importer->outcome,
    };
}

void importer_close(struct importer *importer)
{
    if (!importer)
        return;
    loader_close(importer->loader);
    arena_free(&importer->row_arena);
    mapping_free(&importer->mapping);
    file_reader_close(&importer->reader);
    arena_free(&importer->arena);
    free(importer);
}
