/* A file gives the same cells, or is refused alike, wherever it is cut. The first two bytes choose how it is
 * read. */
#include "engine/import/file_reader.h"
#include "engine/import/mapping.h"
#include "tests/fuzz/fuzz.h"

struct trial {
    struct arena arena;
    struct import_terms terms;
    struct file_reader reader;
    struct mapping mapping;
    struct buffer *cells;
    struct error err;
};

static int take_records(struct trial *trial)
{
    struct fields fields;
    int rc;
    while ((rc = file_reader_next(&trial->reader, &fields, &trial->err)) > 0) {
        struct row row = {0};
        rc = mapping_map_record(&trial->mapping, &fields, &trial->arena, &row, &trial->err);
        if (rc < 0)
            break;
        if (trial->mapping.dump)
            file_reader_expect_escapes(&trial->reader);
        json_write_opening(trial->cells, row.key);
        for (size_t i = 0; i < row.count; i++)
            json_write_member(trial->cells, &row.cells[i], row.cells[i].value, NULL);
    }
    return rc;
}

static bool read_file(uint8_t choice, struct slice file, size_t step, struct buffer *cells)
{
    static const char *const names[] = {"f.csv", "f.tsv", "f.json"};
    static const char *const lists[] = {"",
                                        "encoding=binary/",
                                        "encoding=UTF-16/",
                                        "skip=1/key=b/",
                                        "int32=cf:a/",
                                        "escaped/",
                                        "verbatim/",
                                        "key=a,b/sync/",
                                        "autokey/timestamp=a/",
                                        "header=row,column,timestamp,value,expires/"};
    struct family_schema family = {.name = slice_of("cf"), .versions = 2};
    const struct table_schema schema = {.families = &family, .family_count = 1};
    struct trial trial = {.mapping = {"default:t", &schema, &trial.terms, .arena = &trial.arena},
                          .cells = cells};
    int rc = import_terms_parse(lists[choice / 3 % COUNT_OF(lists)], slice_of(names[choice % 3]),
                                &trial.arena, &trial.terms, &trial.err);
    if (rc == 0)
        rc = mapping_start(&trial.mapping, &trial.err);
    if (rc == 0)
        rc = file_reader_open(&trial.reader, &trial.terms, &trial.err);
    for (size_t at = 0; rc == 0 && at < file.len; at += step) {
        file_reader_add(&trial.reader, slice_head(slice_tail(file, at), step));
        rc = take_records(&trial);
    }
    if (rc == 0) {
        file_reader_end(&trial.reader);
        rc = take_records(&trial);
    }
    file_reader_close(&trial.reader);
    column_set_free(&trial.mapping.named);
    arena_free(&trial.arena);
    return rc == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    const struct slice file = slice_at(data + 2, size - 2);
    struct buffer whole = {0};
    struct buffer cut = {0};
    const bool taken = read_file(data[0], file, size, &whole);
    REQUIRE(taken == read_file(data[0], file, 1U + data[1] % 16, &cut));
    REQUIRE(!taken || slice_equal(buffer_slice(&whole), buffer_slice(&cut)));
    buffer_free(&whole);
    buffer_free(&cut);
    return 0;
}
