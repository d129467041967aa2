/* The commands that read cells: get, scan, count and get_counter. */
#include <inttypes.h>

#include "engine/base/escape.h"
#include "engine/command/handlers/handlers.h"
#include "engine/command/handlers/listing.h"

#define DEFAULT_COUNT_INTERVAL 1000

/* `get` takes the options before OPTION_STARTROW, `scan` those before OPTION_INTERVAL, and `count` all. */
enum option {
    OPTION_COLUMN,
    OPTION_COLUMNS,
    OPTION_TIMESTAMP,
    OPTION_TIMERANGE,
    OPTION_VERSIONS,
    OPTION_FILTER,
    OPTION_MAXLENGTH,
    OPTION_FORMATTER,
    OPTION_STARTROW,
    OPTION_STOPROW,
    OPTION_ENDROW,
    OPTION_ROWPREFIXFILTER,
    OPTION_LIMIT,
    OPTION_REVERSED,
    OPTION_RAW,
    OPTION_CACHE,
    OPTION_CACHE_BLOCKS,
    OPTION_BATCH,
    OPTION_INTERVAL,
    OPTION_COUNT,
};

static const char *const option_names[OPTION_COUNT] = {
    "COLUMN",    "COLUMNS",  "TIMESTAMP",    "TIMERANGE", "VERSIONS",        "FILTER", "MAXLENGTH",
    "FORMATTER", "STARTROW", "STOPROW",      "ENDROW",    "ROWPREFIXFILTER", "LIMIT",  "REVERSED",
    "RAW",       "CACHE",    "CACHE_BLOCKS", "BATCH",     "INTERVAL",
};

/* Collects the arguments of a `get`, `scan` or `count`. */
struct reading {
    struct invocation *invocation;
    struct listing *listing;
    const struct value *options[OPTION_COUNT];
    struct buffer columns;
    struct scan_request request;
};

/* Adds a column to the read. A final ":toLong" or other formatter's name says how to show the column. Any
 * other ending belongs to the qualifier. */
static void add_column(struct reading *reading, struct column column)
{
    struct listing *listing = reading->listing;
    const uint8_t *colon =
        column.qualifier.len > 0 ? memrchr(column.qualifier.data, ':', column.qualifier.len) : NULL;
    const size_t kept = colon ? (size_t)(colon - column.qualifier.data) : 0;
    const struct formatter *formatter = colon ? formatter_find(slice_tail(column.qualifier, kept + 1)) : NULL;
    if (formatter) {
        column.family = arena_copy(&listing->arena, column.family);
        column.qualifier = arena_copy(&listing->arena, slice_head(column.qualifier, kept));
        const struct column_format format = {column, formatter};
        buffer_add(&listing->formats, slice_at(&format, sizeof format));
    }
    buffer_add(&reading->columns, slice_at(&column, sizeof column));
}

static int read_columns(struct reading *reading, const struct value *columns)
{
    for (const struct value *item = columns ? first_item(columns) : NULL; item;
         item = next_item(columns, item)) {
        struct column column = {0};
        const int rc = read_column(reading->invocation, item, &column);
        if (rc < 0)
            return rc;
        add_column(reading, column);
    }
    return 0;
}

static int read_time_range(struct invocation *invocation, const struct value *range,
                           struct selection *selection)
{
    const struct value *min = range->items;
    if (range->kind != VALUE_LIST || !min || !min->next || min->next->next)
        return refuse(invocation, range, "TIMERANGE takes two timestamps: [from, before]");
    int rc = read_timestamp(invocation, min, &selection->since);
    if (rc == 0)
        rc = read_timestamp(invocation, min->next, &selection->until);
    if (rc == 0 && selection->until < selection->since)
        return refuse(invocation, range, "TIMERANGE ends before it begins");
    return rc;
}

static int read_versions(struct reading *reading)
{
    struct invocation *invocation = reading->invocation;
    struct selection *selection = &reading->request.scan.selection;
    const struct value *exact = reading->options[OPTION_TIMESTAMP];
    const struct value *range = reading->options[OPTION_TIMERANGE];
    if (exact && range)
        return refuse(invocation, range, "give TIMESTAMP or TIMERANGE, not both");

    int64_t versions = 1;
    int rc = read_number(invocation, reading->options[OPTION_VERSIONS], "VERSIONS", 1, INT64_MAX, &versions);
    selection->versions = (uint32_t)MIN(versions, ALL_VERSIONS);
    selection->timed = exact || range;
    if (rc == 0 && range)
        return read_time_range(invocation, range, selection);
    if (rc == 0 && exact) {
        rc = read_timestamp(invocation, exact, &selection->since);
        selection->until = time_after(selection->since, 1);
    }
    return rc;
}

static int read_key_range(struct reading *reading)
{
    struct invocation *invocation = reading->invocation;
    const struct value *const *options = reading->options;
    struct scan *scan = &reading->request.scan;
    if (options[OPTION_STOPROW] && options[OPTION_ENDROW])
        return refuse(invocation, options[OPTION_ENDROW], "ENDROW is another name for STOPROW; give one");

    struct slice start = {0};
    struct slice stop = {0};
    struct slice prefix = {0};
    int rc = read_text(invocation, options[OPTION_STARTROW], "STARTROW", &start);
    if (rc == 0)
        rc = read_text(invocation, options[options[OPTION_ENDROW] ? OPTION_ENDROW : OPTION_STOPROW],
                       "STOPROW", &stop);
    if (rc == 0)
        rc = read_text(invocation, options[OPTION_ROWPREFIXFILTER], "ROWPREFIXFILTER", &prefix);
    if (rc == 0)
        rc = read_boolean(invocation, options[OPTION_REVERSED], "REVERSED", &scan->reversed);

    scan->range = options[OPTION_ROWPREFIXFILTER]
                      ? key_range_of_prefix(prefix, invocation->arena)
                      : key_range_of_hbase_scan(start, stop, scan->reversed, invocation->arena);
    return rc;
}

static int read_filter(struct reading *reading)
{
    struct invocation *invocation = reading->invocation;
    const struct value *filter = reading->options[OPTION_FILTER];
    struct slice text = {0};
    int rc = read_text(invocation, filter, "FILTER", &text);
    if (rc == 0 && filter)
        rc = blame(invocation, filter,
                   filter_add_text(&reading->listing->filter, text, &invocation->call->error));
    reading->request.scan.filter = reading->listing->filter;
    return rc;
}

static int read_layout(struct reading *reading)
{
    struct invocation *invocation = reading->invocation;
    const struct value *formatter = reading->options[OPTION_FORMATTER];
    if (formatter &&
        !(value_is_text(formatter) && (reading->listing->formatter = formatter_find(formatter->text))))
        return refuse(invocation, formatter,
                      "FORMATTER takes toString, toStringBinary, toHex, toShort, toInt, toLong, toFloat, "
                      "toDouble or toBoolean");
    int64_t max_length = -1;
    int64_t interval = DEFAULT_COUNT_INTERVAL;
    int rc =
        read_number(invocation, reading->options[OPTION_MAXLENGTH], "MAXLENGTH", -1, INT32_MAX, &max_length);
    if (rc == 0)
        rc = read_number(invocation, reading->options[OPTION_INTERVAL], "INTERVAL", 0, INT64_MAX, &interval);
    if (max_length >= 0)
        reading->listing->max_value_bytes = (size_t)max_length;
    reading->listing->interval = (uint64_t)interval;
    return rc;
}

/* CACHE, CACHE_BLOCKS and BATCH tune HBase's client. They are checked but ignored, because a store sizes its
 * batches and manages its cache itself. */
static int read_limit_and_tuning(struct reading *reading)
{
    struct invocation *invocation = reading->invocation;
    const struct value *const *options = reading->options;
    int64_t limit = 0;
    int64_t unused_number;
    bool unused_flag;
    bool raw = false;
    int rc = read_number(invocation, options[OPTION_LIMIT], "LIMIT", -1, INT64_MAX, &limit);
    if (rc == 0)
        rc = read_number(invocation, options[OPTION_CACHE], "CACHE", -1, INT64_MAX, &unused_number);
    if (rc == 0)
        rc = read_number(invocation, options[OPTION_BATCH], "BATCH", -1, INT64_MAX, &unused_number);
    if (rc == 0)
        rc = read_boolean(invocation, options[OPTION_CACHE_BLOCKS], "CACHE_BLOCKS", &unused_flag);
    if (rc == 0)
        rc = read_boolean(invocation, options[OPTION_RAW], "RAW", &raw);
    if (rc == 0 && raw)
        return refuse(
            invocation, options[OPTION_RAW],
            "RAW is not offered: what is deleted cannot be read, and VERSIONS shows all that is kept");
    reading->request.limited = limit > 0;
    reading->request.limit = (uint64_t)MAX(limit, 0);
    return rc;
}

static int read_selection(struct reading *reading)
{
    int rc = read_columns(reading, reading->options[OPTION_COLUMN]);
    if (rc == 0)
        rc = read_columns(reading, reading->options[OPTION_COLUMNS]);
    reading->request.scan.selection.columns = BUFFER_ITEMS(&reading->columns, struct column);
    reading->request.scan.selection.column_count = BUFFER_COUNT(&reading->columns, struct column);
    return rc;
}

static int read_request(struct reading *reading)
{
    static int (*const steps[])(struct reading *) = {
        read_selection, read_versions, read_key_range, read_filter, read_layout, read_limit_and_tuning,
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        const int rc = steps[i](reading);
        if (rc < 0)
            return rc;
    }
    const struct listing *listing = reading->listing;
    if (reading->columns.failed || listing->formats.failed || listing->arena.failed ||
        reading->invocation->arena->failed)
        return error_no_memory(&reading->invocation->call->error);
    return 0;
}

static int read_get_arguments(struct reading *reading)
{
    struct invocation *invocation = reading->invocation;
    struct slice *key = ARENA_NEW(invocation->arena, struct slice, 1);
    if (!key)
        return error_no_memory(&invocation->call->error);
    reading->request.keys = key;
    reading->request.key_count = 1;
    const struct value *row = take(invocation);
    int rc = read_text(invocation, row, "the row", key);
    if (rc == 0)
        rc = blame(invocation, row, row_key_check(*key, &invocation->call->error));
    for (const struct value *value; rc == 0 && (value = take(invocation));)
        rc = value->kind == VALUE_HASH
                 ? read_options(invocation, value, option_names, OPTION_STARTROW, reading->options)
                 : read_columns(reading, value);
    return rc;
}

static int read_arguments(struct reading *reading)
{
    struct invocation *invocation = reading->invocation;
    const enum listing_kind kind = reading->listing->kind;
    if (kind == LISTING_GET)
        return read_get_arguments(reading);
    if (kind == LISTING_COUNT && invocation->next && value_is_text(invocation->next))
        reading->options[OPTION_INTERVAL] = take(invocation);
    const size_t known = kind == LISTING_COUNT ? OPTION_COUNT : OPTION_INTERVAL;
    int rc = 0;
    while (rc == 0 && invocation->next)
        rc = read_options(invocation, take(invocation), option_names, known, reading->options);
    return rc;
}

static int start(struct reading *reading)
{
    struct invocation *invocation = reading->invocation;
    struct listing *listing = reading->listing;
    if (listing->kind == LISTING_COUNT && listing->interval == 0) {
        uint64_t rows;
        const int rc =
            scanner_count(invocation->store, invocation->table, &reading->request, &rows, invocation->call);
        if (rc == 0)
            reply_row_count(invocation->out, rows);
        return rc;
    }
    if (listing->kind == LISTING_COUNT)
        reading->request.scan.selection.detail = DETAIL_FIRST;
    return scanner_open(invocation->store, invocation->table, &reading->request, &listing->scanner,
                        invocation->call);
}

static int run_listing(struct invocation *invocation, enum listing_kind kind)
{
    struct reading reading = {.invocation = invocation, .listing = listing_new(kind)};
    if (!reading.listing)
        return error_no_memory(&invocation->call->error);
    int rc = read_arguments(&reading);
    if (rc == 0)
        rc = read_request(&reading);
    if (rc == 0)
        rc = start(&reading);
    if (rc == 0 && reading.listing->scanner)
        invocation->listing = reading.listing;
    else
        listing_free(reading.listing);
    buffer_free(&reading.columns);
    return rc;
}

int run_get(struct invocation *invocation)
{
    return run_listing(invocation, LISTING_GET);
}

int run_scan(struct invocation *invocation)
{
    return run_listing(invocation, LISTING_SCAN);
}

int run_count(struct invocation *invocation)
{
    return run_listing(invocation, LISTING_COUNT);
}

int run_get_counter(struct invocation *invocation)
{
    struct slice key = {0};
    struct column column = {0};
    int rc = read_cell_address(invocation, &key, &column);
    if (rc < 0)
        return rc;
    const struct selection selection = {.columns = &column, .column_count = 1};
    struct rows found;
    rc = store_get(invocation->store, invocation->table, &key, 1, &selection, invocation->arena, &found,
                   invocation->call);
    if (rc < 0)
        return rc;
    if (found.rows[0].count == 0) {
        buffer_add_text(invocation->out, "No counter found at specified coordinates\n");
        return 0;
    }
    int64_t number;
    rc = counter_decode(found.rows[0].cells[0].value, &number, &invocation->call->error);
    if (rc == 0)
        reply_counter(invocation->out, number);
    return rc;
}
