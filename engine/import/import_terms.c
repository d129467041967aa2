#include "engine/import/import_terms.h"

#include "engine/base/text/number.h"
#include "engine/base/utf8.h"
#include "engine/formats/csv.h"
#include "engine/formats/decoder.h"
#include "engine/formats/gunzip.h"
#include "engine/import/import.h"
#include "engine/model/column_set.h"
#include "engine/terms/terms.h"

/* Returns what follows the last dot, or the whole name if it has none. */
static struct slice ending_of(struct slice name)
{
    for (struct slice before, after; slice_cut(name, '.', &before, &after);)
        name = after;
    return name;
}

enum import_format import_format_of(struct slice name)
{
    static const struct {
        const char *ending;
        enum import_format format;
    } endings[] = {
        {"csv", IMPORT_CSV},     {"tsv", IMPORT_TSV},      {"tab", IMPORT_TSV},
        {"jsonl", IMPORT_JSONL}, {"ndjson", IMPORT_JSONL}, {"json", IMPORT_JSONL},
    };
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (keyword_is(ending_of(name), endings[i].ending))
            return endings[i].format;
    return IMPORT_UNKNOWN;
}

/* Sets the format from `name`, which is a file's name or the value of format=. Once `gzip` is set it stays
 * set, so format= cannot undo a file name's .gz. */
static void set_format(struct import_terms *terms, struct slice name)
{
    terms->gzip |= gzip_name_trim(&name);
    terms->format = import_format_of(name);
    terms->json_document = keyword_is(ending_of(name), "json");
}

static int take_format(void *into, struct term_value value, struct error *err)
{
    struct import_terms *terms = into;
    set_format(terms, value.bytes);
    if (slice_is(value.bytes, "cells") || slice_is(value.bytes, "cells.gz"))
        terms->format = IMPORT_TSV;
    return terms->format == IMPORT_UNKNOWN
               ? error_set(err, -EINVAL, "expected csv, tsv, json or jsonl, perhaps with .gz")
               : 0;
}

static int take_name(struct slice *name, struct term_value value, struct error *err)
{
    *name = value.bytes;
    return name->len == 0 ? error_set(err, -EINVAL, "expected a name") : 0;
}

static int take_key(void *into, struct term_value value, struct error *err)
{
    struct import_terms *terms = into;
    const int rc = term_items(value, &terms->keys, &terms->key_count, err);
    for (size_t i = 0; rc == 0 && i < terms->key_count; i++)
        if (terms->keys[i].len == 0)
            return error_set(err, -EINVAL, "expected a name, or several with commas between");
    return rc;
}

static int take_timestamp(void *into, struct term_value value, struct error *err)
{
    return take_name(&((struct import_terms *)into)->timestamp, value, err);
}

static int take_repeats(void *into, struct term_value value, struct error *err)
{
    ((struct import_terms *)into)->last_repeat_wins = true;
    return slice_is(value.bytes, "last") ? 0 : error_set(err, -EINVAL, "expected last");
}

static int take_family(void *into, struct term_value value, struct error *err)
{
    return take_name(&((struct import_terms *)into)->family, value, err);
}

static int take_header(void *into, struct term_value value, struct error *err)
{
    struct import_terms *terms = into;
    if (value.bytes.len == 0)
        return error_set(err, -EINVAL, "expected names, with commas between");
    return term_items(value, &terms->header, &terms->header_count, err);
}

static int take_separator(void *into, struct term_value value, struct error *err)
{
    const struct slice separator =
        slice_is(value.bytes, "tab") || slice_is(value.bytes, "\\t") ? slice_of("\t") : value.bytes;
    if (separator.len != 1 || !csv_may_separate(separator.data[0]))
        return error_set(err, -EINVAL,
                         "expected tab, or one ASCII character that is no quote, backslash or line end");
    ((struct import_terms *)into)->separator = separator.data[0];
    return 0;
}

static int take_encoding(void *into, struct term_value value, struct error *err)
{
    struct import_terms *terms = into;
    struct decoder trial;
    terms->encoding = (const char *)value.bytes.data;
    const int rc = decoder_open(&trial, terms->encoding, err);
    decoder_close(&trial);
    return rc;
}

static int take_skip(void *into, struct term_value value, struct error *err)
{
    return term_count(value, &((struct import_terms *)into)->skip_lines, err);
}

static int take_ttl(void *into, struct term_value value, struct error *err)
{
    if (!parse_ttl(value.bytes, 1000, &((struct import_terms *)into)->ttl_ms))
        return error_set(err, -EINVAL, "expected a time above 0, such as 90, 15m, 12h or 7d");
    return 0;
}

static int take_integer(struct import_terms *terms, size_t bytes, struct term_value value, struct error *err)
{
    const struct column column = column_parse(value.bytes);
    if (column.scope != SCOPE_COLUMN)
        return error_set(err, -EINVAL, "expected family:qualifier");
    for (const struct integer_column *other = terms->integers; other; other = other->next)
        if (column_order(&other->column, &column) == 0)
            return error_set(err, -EINVAL, "the column is given twice");
    struct integer_column *integer = ARENA_NEW(value.arena, struct integer_column, 1);
    if (!integer)
        return error_no_memory(err);
    *integer = (struct integer_column){column, bytes, terms->integers};
    terms->integers = integer;
    return 0;
}

static int take_int32(void *into, struct term_value value, struct error *err)
{
    return take_integer(into, sizeof(int32_t), value, err);
}

static int take_int64(void *into, struct term_value value, struct error *err)
{
    return take_integer(into, sizeof(int64_t), value, err);
}

static const struct term known_terms[] = {
    {"autokey", NULL, false, .flag = offsetof(struct import_terms, autokey)},
    {"encoding", "CP1252", false, .take = take_encoding},
    {"escaped", NULL, false, .flag = offsetof(struct import_terms, escaped)},
    {"family", "cf", false, .take = take_family},
    {"format", "csv", false, .take = take_format},
    {"header", "id,name,age", false, .take = take_header},
    {"int32", "cf:age", true, .take = take_int32},
    {"int64", "cf:visits", true, .take = take_int64},
    {"key", "id", false, .take = take_key},
    {"repeats", "last", false, .take = take_repeats},
    {"separator", ";", false, .take = take_separator},
    {"skip", "1", false, .take = take_skip},
    {"sync", NULL, false, .flag = offsetof(struct import_terms, sync)},
    {"timestamp", "time", false, .take = take_timestamp},
    {"ttl", "7d", false, .take = take_ttl},
    {"verbatim", NULL, false, .flag = offsetof(struct import_terms, verbatim)},
};

static const struct grammar grammar = {known_terms, COUNT_OF(known_terms)};

static int check_combination(const struct import_terms *terms, struct error *err)
{
    if (terms->autokey && terms->key_count > 0)
        return error_set(err, -EINVAL, "autokey and key= both choose the key; use one of them");
    if (terms->sync && terms->autokey)
        return error_set(err, -EINVAL, "sync finds each row by its key, so it takes no autokey");
    if (terms->sync && terms->timestamp.len > 0)
        return error_set(err, -EINVAL,
                         "sync gives changed cells the present time, so it takes no timestamp=");
    return 0;
}

bool import_terms_name_key(const struct import_terms *terms)
{
    for (size_t i = 0; i < terms->header_count; i++)
        if (slice_is(terms->header[i], IMPORTTSV_KEY))
            return true;
    return terms->key_count > 0;
}

static int check_terms(const char *list, struct error *err)
{
    struct import_terms terms = {0};
    struct arena arena = {0};
    const int rc = terms_parse(grammar, list, &terms, &arena, err);
    arena_free(&arena);
    return rc < 0 ? rc : check_combination(&terms, err);
}

int import_add_term(struct buffer *terms, struct slice name, struct error *err)
{
    return terms_add(terms, name, check_terms, err);
}

int import_terms_parse(const char *list, struct slice file_name, struct arena *arena,
                       struct import_terms *out, struct error *err)
{
    *out = (struct import_terms){0};
    set_format(out, file_name);
    int rc = terms_parse(grammar, list, out, arena, err);
    if (rc == 0)
        rc = check_combination(out, err);
    if (rc < 0)
        return rc;
    if (out->format == IMPORT_UNKNOWN)
        return error_set(
            err, -EINVAL,
            "the name does not end in .csv, .tsv, .json or .jsonl; if the file is one of those, say which, "
            "as in format=csv");
    if (out->header_count == 1 && !out->autokey)
        return error_set(err, -EINVAL,
                         "header= needs the key's name and a column's at least, with commas between");
    if (out->format == IMPORT_JSONL && (out->header || out->separator))
        return error_set(err, -EINVAL, "header= and separator= do not apply to JSON Lines");
    return 0;
}
