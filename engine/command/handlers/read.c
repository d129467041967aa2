/* The commands that read cells: get, scan, count and get_counter. */
#include <inttypes.h>

#include "engine/command/handlers/handlers.h"
#include "engine/command/handlers/row_printer.h"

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
struct read_arguments {
    struct invocation *invocation;
    struct row_printer *printer;
    const struct value *options[OPTION_COUNT];
    struct buffer columns;
    struct scan_request request;
};

/* Adds a column to the read. A final ":toLong" or other formatter's name says how to show the column. Any
 * other ending belongs to the qualifier. */
static void add_column(struct read_arguments *args, struct column column)
{
    struct row_printer *printer = args->printer;
    const uint8_t *colon =
        column.qualifier.len > 0 ? memrchr(column.qualifier.data, ':', column.qualifier.len) : NULL;
    const size_t kept = colon ? (size_t)(colon - column.qualifier.data) : 0;
    const struct formatter *formatter = colon ? formatter_find(slice_tail(column.qualifier, kept + 1)) : NULL;
    if (formatter) {
        column.family = arena_copy(&printer->arena, column.family);
        column.qualifier = arena_copy(&printer->arena, slice_head(column.qualifier, kept));
        const struct column_format format = {column, formatter};
        buffer_add(&printer->formats, slice_at(&format, sizeof format));
    }
    buffer_add(&args->columns, slice_at(&column, sizeof column));
}

static int read_columns(struct read_arguments *args, const struct value *columns)
{
    for (const struct value *item = columns ? first_item(columns) : NULL; item;
         item = next_item(columns, item)) {
        struct column column = {0};
        const int rc = argument_column(args->invocation, item, &column);
        if (rc < 0)
            return rc;
        add_column(args, column);
    }
    return 0;
}

static int read_time_range(struct invocation *invocation, const struct value *range,
                           struct selection *selection)
{
    const struct value *min = range->items;
    if (range->kind != VALUE_LIST || !min || !min->next || min->next->next)
        return refuse(invocation, range, "TIMERANGE takes two timestamps: [from, before]");
    int rc = argument_timestamp(invocation, min, &selection->since);
    if (rc == 0)
        rc = argument_timestamp(invocation, min->next, &selection->until);
    if (rc == 0 && selection->until < selection->since)
        return refuse(invocation, range, "TIMERANGE ends before it begins");
    return rc;
}

static int read_versions(struct read_arguments *args)
{
    struct invocation *invocation = args->invocation;
    struct selection *selection = &args->request.scan.selection;
    const struct value *exact = args->options[OPTION_TIMESTAMP];
    const struct value *range = args->options[OPTION_TIMERANGE];
    if (exact && range)
        return refuse(invocation, range, "give TIMESTAMP or TIMERANGE, not both");

    int64_t versions = 1;
    int rc = argument_number(invocation, args->options[OPTION_VERSIONS], "VERSIONS", 1, INT64_MAX, &versions);
    selection->versions = (uint32_t)MIN(versions, ALL_VERSIONS);
    selection->timed = exact || range;
    if (rc == 0 && range)
        return read_time_range(invocation, range, selection);
    if (rc == 0 && exact) {
        rc = argument_timestamp(invocation, exact, &selection->since);
        selection->until = time_after(selection->since, 1);
    }
    return rc;
}

static int read_key_range(struct read_arguments *args)
{
    struct invocation *invocation = args->invocation;
    const struct value *const *options = args->options;
    struct scan *scan = &args->request.scan;
    if (options[OPTION_STOPROW] && options[OPTION_ENDROW])
        return refuse(invocation, options[OPTION_ENDROW], "ENDROW is another name for STOPROW; give one");

    struct slice start = {0};
    struct slice stop = {0};
    struct slice prefix = {0};
    int rc = argument_text(invocation, options[OPTION_STARTROW], "STARTROW", &start);
    if (rc == 0)
        rc = argument_text(invocation, options[options[OPTION_ENDROW] ? OPTION_ENDROW : OPTION_STOPROW],
                           "STOPROW", &stop);
    if (rc == 0)
        rc = argument_text(invocation, options[OPTION_ROWPREFIXFILTER], "ROWPREFIXFILTER", &prefix);
    if (rc == 0)
        rc = argument_boolean(invocation, options[OPTION_REVERSED], "REVERSED", &scan->reversed);

    scan->range = options[OPTION_ROWPREFIXFILTER]
                      ? key_range_of_prefix(prefix, invocation->arena)
                      : key_range_of_hbase_scan(start, stop, scan->reversed, invocation->arena);
    return rc;
}

static int read_filter(struct read_arguments *args)
{
    struct invocation *invocation = args->invocation;
    const struct value *filter = args->options[OPTION_FILTER];
    struct slice text = {0};
    int rc = argument_text(invocation, filter, "FILTER", &text);
    if (rc == 0 && filter)
        rc = blame(invocation, filter,
                   filter_add_text(&args->printer->filter, text, &invocation->call->error));
    args->request.scan.filter = args->printer->filter;
    return rc;
}

static int read_layout(struct read_arguments *args)
{
    struct invocation *invocation = args->invocation;
    const struct value *formatter = args->options[OPTION_FORMATTER];
    if (formatter &&
        !(value_is_text(formatter) && (args->printer->formatter = formatter_find(formatter->text))))
        return refuse(invocation, formatter,
                      "FORMATTER takes toString, toStringBinary, toHex, toShort, toInt, toLong, toFloat, "
                      "toDouble or toBoolean");
    int64_t max_length = -1;
    int64_t interval = DEFAULT_COUNT_INTERVAL;
    int rc =
        argument_number(invocation, args->options[OPTION_MAXLENGTH], "MAXLENGTH", -1, INT32_MAX, &max_length);
    if (rc == 0)
        rc = argument_number(invocation, args->options[OPTION_INTERVAL], "INTERVAL", 0, INT64_MAX, &interval);
    if (max_length >= 0)
        args->printer->max_value_bytes = (size_t)max_length;
    args->printer->interval = (uint64_t)interval;
    return rc;
}

/* CACHE, CACHE_BLOCKS and BATCH tune HBase's client. They are checked but ignored, because a store sizes its
 * batches and manages its cache itself. */
static int read_limit_and_tuning(struct read_arguments *args)
{
    struct invocation *invocation = args->invocation;
    const struct value *const *options = args->options;
    int64_t limit = 0;
    int64_t unused_number;
    bool unused_flag;
    bool raw = false;
    int rc = argument_number(invocation, options[OPTION_LIMIT], "LIMIT", -1, INT64_MAX, &limit);
    if (rc == 0)
        rc = argument_number(invocation, options[OPTION_CACHE], "CACHE", -1, INT64_MAX, &unused_number);
    if (rc == 0)
        rc = argument_number(invocation, options[OPTION_BATCH], "BATCH", -1, INT64_MAX, &unused_number);
    if (rc == 0)
        rc = argument_boolean(invocation, options[OPTION_CACHE_BLOCKS], "CACHE_BLOCKS", &unused_flag);
    if (rc == 0)
        rc = argument_boolean(invocation, options[OPTION_RAW], "RAW", &raw);
    if (rc == 0 && raw)
        return refuse(
            invocation, options[OPTION_RAW],
            "RAW is not offered: what is deleted cannot be read, and VERSIONS shows all that is kept");
    args->request.limited = limit > 0;
    args->request.limit = (uint64_t)MAX(limit, 0);
    return rc;
}

static int read_selection(struct read_arguments *args)
{
    int rc = read_columns(args, args->options[OPTION_COLUMN]);
    if (rc == 0)
        rc = read_columns(args, args->options[OPTION_COLUMNS]);
    args->request.scan.selection.columns = BUFFER_ITEMS(&args->columns, struct column);
    args->request.scan.selection.column_count = BUFFER_COUNT(&args->columns, struct column);
    return rc;
}

static int read_request(struct read_arguments *args)
{
    static int (*const steps[])(struct read_arguments *) = {
        read_selection, read_versions, read_key_range, read_filter, read_layout, read_limit_and_tuning,
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        const int rc = steps[i](args);
        if (rc < 0)
            return rc;
    }
    const struct row_printer *printer = args->printer;
    if (args->columns.failed || printer->formats.failed || printer->arena.failed ||
        args->invocation->arena->failed)
        return error_no_memory(&args->invocation->call->error);
    return 0;
}

static int read_get_arguments(struct read_arguments *args)
{
    struct invocation *invocation = args->invocation;
    struct slice *key = ARENA_NEW(invocation->arena, struct slice, 1);
    if (!key)
        return error_no_memory(&invocation->call->error);
    args->request.keys = key;
    args->request.key_count = 1;
    const struct value *row = take(invocation);
    int rc = argument_text(invocation, row, "the row", key);
    if (rc == 0)
        rc = blame(invocation, row, row_key_check(*key, &invocation->call->error));
    for (const struct value *value; rc == 0 && (value = take(invocation));)
        rc = value->kind == VALUE_HASH
                 ? argument_options(invocation, value, option_names, OPTION_STARTROW, args->options)
                 : read_columns(args, value);
    return rc;
}

static int read_arguments(struct read_arguments *args)
{
    struct invocation *invocation = args->invocation;
    const enum row_printer_kind kind = args->printer->kind;
    if (kind == PRINT_GET)
        return read_get_arguments(args);
    if (kind == PRINT_COUNT && invocation->next && value_is_text(invocation->next))
        args->options[OPTION_INTERVAL] = take(invocation);
    const size_t known = kind == PRINT_COUNT ? OPTION_COUNT : OPTION_INTERVAL;
    int rc = 0;
    while (rc == 0 && invocation->next)
        rc = argument_options(invocation, take(invocation), option_names, known, args->options);
    return rc;
}

static int start(struct read_arguments *args)
{
    struct invocation *invocation = args->invocation;
    struct row_printer *printer = args->printer;
    if (printer->kind == PRINT_COUNT && printer->interval == 0) {
        uint64_t rows;
        const int rc =
            scanner_count(invocation->store, invocation->table, &args->request, &rows, invocation->call);
        if (rc == 0)
            reply_add_row_count(invocation->out, rows);
        return rc;
    }
    if (printer->kind == PRINT_COUNT)
        args->request.scan.selection.detail = DETAIL_FIRST;
    return scanner_open(invocation->store, invocation->table, &args->request, &printer->scanner,
                        invocation->call);
}

int command_read_rows(struct invocation *invocation)
{
    const enum row_printer_kind kind = invocation->command->variant;
    struct read_arguments args = {.invocation = invocation, .printer = row_printer_new(kind)};
    if (!args.printer)
        return error_no_memory(&invocation->call->error);
    int rc = read_arguments(&args);
    if (rc == 0)
        rc = read_request(&args);
    if (rc == 0)
        rc = start(&args);
    if (rc == 0 && args.printer->scanner)
        invocation->printer = args.printer;
    else
        row_printer_free(args.printer);
    buffer_free(&args.columns);
    return rc;
}

int command_get_counter(struct invocation *invocation)
{
    struct slice key = {0};
    struct column column = {0};
    int rc = argument_cell_address(invocation, &key, &column);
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
        reply_add_counter(invocation->out, number);
    return rc;
}
