#include "engine/import/import.h"

#include <inttypes.h>
#include <stdlib.h>

#include "engine/base/escape.h"
#include "engine/formats/gunzip.h"
#include "engine/import/file_reader.h"
#include "engine/import/import_report.h"

struct importer {
    struct store *store;
    struct arena arena;
    struct import_terms terms;
    struct table_info table;
    struct gunzip *gunzip; /* This is NULL unless the file is compressed. */
    struct file_reader reader;
    struct mapping mapping;
    struct arena row_arena; /* This arena holds the cells of one record. */
    struct loader *loader;

    uint64_t rows_seen;     /* For progress: the number of lines, or in a dump the number of key changes. */
    struct buffer last_key; /* This is the key of a dump's last line. */
    struct load_report report;
    struct error outcome;
};

static int open_loader(struct importer *importer, struct call *call)
{
    const struct import_terms *terms = &importer->terms;
    const struct load load = {
        .timestamped = mapping_is_timestamped(&importer->mapping),
        .ttl_ms = terms->ttl_ms,
        .expiry_is_final = terms->ttl_ms > 0,
        .refuses_conflicts = !terms->last_repeat_wins,
        .sync = terms->sync,
    };
    if (importer->mapping.dump)
        file_reader_expect_escapes(&importer->reader);
    loader_close(importer->loader);
    importer->loader = NULL;
    return store_load(importer->store, importer->mapping.table, &load, &importer->loader, call);
}

static int set_up(struct importer *importer, const char *table, const char *terms, struct slice file_name,
                  struct call *call)
{
    struct error *err = &call->error;
    struct mapping *mapping = &importer->mapping;
    *mapping = (struct mapping){
        .table = arena_text(&importer->arena, slice_of(table)),
        .schema = &importer->table.schema,
        .terms = &importer->terms,
        .arena = &importer->arena,
    };
    int rc = import_terms_parse(terms, file_name, &importer->arena, &importer->terms, err);
    if (rc == 0)
        rc = store_describe_if_shown(importer->store, table, &importer->arena, &importer->table, call);
    if (rc == 0)
        rc = mapping_start(mapping, err);
    if (rc == 0)
        rc = file_reader_open(&importer->reader, &importer->terms, err);
    if (rc == 0 && importer->terms.gzip)
        rc = gunzip_open(&importer->gunzip, err);
    if (rc == 0)
        rc = open_loader(importer, call);
    if (rc == 0 && importer->terms.autokey)
        rc = autokey_choose(importer->store, table, &mapping->autokey, call);
    if (rc == 0 && importer->terms.ttl_ms > 0)
        mapping->expires = time_after(store_now(importer->store), importer->terms.ttl_ms);
    return rc;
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

/* Refuses a dump that is being read as CSV, because CSV's rules would change its values. A true CSV file with
 * a dump's header is accepted if it has no \xHH escapes and is not separated by tabs. */
static int check_dump_as_csv(const struct importer *importer, const struct fields *fields, struct error *err)
{
    const struct slice text = slice_at(fields->text, importer->reader.record.text.len);
    if (!importer->mapping.dump || importer->terms.format != IMPORT_CSV ||
        (importer->reader.csv.separator != '\t' && !(backslashes_in(text) & BACKSLASH_ESCAPING)))
        return 0;
    return error_set(
        err, -EINVAL,
        "line %" PRIu64
        ": a dump's \\xHH and quotes mean something else in CSV; load it as it was exported, with format=tsv",
        fields->line);
}

static int count_row(struct importer *importer, struct slice key, struct error *err)
{
    if (importer->mapping.dump && slice_equal(key, buffer_slice(&importer->last_key)))
        return 0;
    if (importer->mapping.dump)
        buffer_set(&importer->last_key, key);
    importer->rows_seen++;
    return buffer_check(&importer->last_key, err);
}

/* Tells the loader which columns a sync covers. For CSV and TSV they are known from the header. In JSON any
 * object may name a new column, so they are known only at the end of the file. */
static void name_synced_columns(struct importer *importer)
{
    struct column_set *named = &importer->mapping.named;
    column_set_sort(named);
    if (column_set_count(named) > 0)
        loader_set_synced_columns(importer->loader, column_set_at(named, 0), column_set_count(named));
}

static int take_record(struct importer *importer, const struct fields *fields, struct call *call)
{
    struct row row;
    arena_reset(&importer->row_arena);
    int rc = check_dump_as_csv(importer, fields, &call->error);
    if (rc == 0)
        rc = mapping_map_record(&importer->mapping, fields, &importer->row_arena, &row, &call->error);
    if (rc <= 0) /* If the header shows that lines carry timestamps, reopen the loader for that. */
        return rc == 0 && mapping_is_timestamped(&importer->mapping) ? open_loader(importer, call) : rc;
    if (importer->mapping.records == 1 && importer->terms.format != IMPORT_JSONL)
        name_synced_columns(importer);
    rc = count_row(importer, row.key, &call->error);
    return rc < 0 ? rc : loader_add_line(importer->loader, &row, fields->line, call);
}

static int take_records(struct importer *importer, struct call *call)
{
    struct fields fields;
    int rc;
    while ((rc = file_reader_next(&importer->reader, &fields, &call->error)) > 0) {
        rc = take_record(importer, &fields, call);
        if (rc < 0)
            return rc;
    }
    return rc < 0 ? rc : call_check_cancelled(call);
}

static int take_content(struct importer *importer, struct slice bytes, struct call *call)
{
    int rc = 0;
    while (rc == 0 && bytes.len > 0) {
        const struct slice step = slice_head(bytes, FILE_STEP_BYTES);
        bytes = slice_tail(bytes, step.len);
        file_reader_add(&importer->reader, step);
        rc = take_records(importer, call);
    }
    return rc;
}

static int take_compressed(struct importer *importer, struct slice bytes, struct call *call)
{
    struct slice content;
    int rc;
    while ((rc = gunzip_next(importer->gunzip, &bytes, &content, &call->error)) > 0) {
        rc = take_content(importer, content, call);
        if (rc < 0)
            return rc;
    }
    return rc;
}

/* Remembers the import's first failure, and returns it from this call and every later one. */
static int keep_failure(struct importer *importer, int rc, struct call *call)
{
    if (rc < 0 && call->error.reason == REASON_REPEATED_KEY)
        import_explain_conflict(&importer->mapping, &call->error);
    if (rc < 0 && importer->outcome.code == 0) {
        importer->outcome = call->error;
        /* Free the loader's memory and spill file now, since the failed import may stay open for long. */
        loader_close(importer->loader);
        importer->loader = NULL;
    }
    if (importer->outcome.code < 0)
        call->error = importer->outcome;
    return importer->outcome.code;
}

int importer_feed(struct importer *importer, struct slice bytes, struct call *call)
{
    int rc = keep_failure(importer, 0, call);
    if (rc == 0)
        rc = importer->gunzip ? take_compressed(importer, bytes, call) : take_content(importer, bytes, call);
    return keep_failure(importer, rc, call);
}

static int end_file(struct importer *importer, struct call *call)
{
    int rc = importer->gunzip ? gunzip_finish(importer->gunzip, &call->error) : 0;
    if (rc < 0)
        return rc;
    file_reader_end(&importer->reader);
    rc = take_records(importer, call);
    if (rc == 0 && !importer->reader.json.had_array)
        rc = mapping_check_unwrapped(&importer->mapping, &call->error);
    return rc;
}

static int prepare_sync(struct importer *importer, struct error *err)
{
    if (importer->mapping.records == 0)
        return error_set(
            err, -EINVAL,
            "the file has no rows, so a sync would remove every row; the command truncate does that");
    if (importer->terms.format == IMPORT_JSONL)
        name_synced_columns(importer);
    return 0;
}

int importer_commit(struct importer *importer, struct call *call)
{
    int rc = keep_failure(importer, 0, call);
    if (rc == 0)
        rc = end_file(importer, call);
    if (rc == 0 && importer->terms.sync)
        rc = prepare_sync(importer, &call->error);
    if (rc == 0)
        rc = loader_commit(importer->loader, &importer->report, call);
    if (rc < 0)
        return keep_failure(importer, rc, call);
    importer->rows_seen = importer->report.rows;
    import_describe_success(&importer->mapping, &importer->report, &importer->outcome);
    loader_close(importer->loader);
    importer->loader = NULL;
    return 0;
}

void importer_progress(const struct importer *importer, struct progress *out)
{
    *out = (struct progress){
        .rows = importer->rows_seen,
        .expired_cells = importer->report.expired_cells,
        .outcome = importer->outcome,
    };
}

void importer_close(struct importer *importer)
{
    if (!importer)
        return;
    loader_close(importer->loader);
    buffer_free(&importer->last_key);
    arena_free(&importer->row_arena);
    column_set_free(&importer->mapping.named);
    file_reader_close(&importer->reader);
    gunzip_close(importer->gunzip);
    arena_free(&importer->arena);
    free(importer);
}
