#include "engine/hbase/read/remote_scanner.h"

#include <assert.h>

#include "engine/hbase/locate/region_cache.h"
#include "engine/hbase_protocol/filter_encode.h"

#define REPLY_BYTES (2 * MIB)
#define LONG_SCAN_ROWS 1024 /* by then the three calls of a change cost little beside the rest */
#define LOOK_ROWS 64
#define LOOK_BYTES (128 * KIB)

static struct request scan_request(const Pb__ScanRequest *message)
{
    return (struct request){SERVICE_CLIENT, "Scan", &message->base, .reply_type = TYPE_OF(scan_reply)};
}

static Pb__ScanRequest request_to(uint64_t id)
{
    return (Pb__ScanRequest){MESSAGE(scan_request), .has_scanner = true, .scanner = id};
}

static Pb__Scan scan_of(const Pb__Get *get, struct key_range range, bool reversed)
{
    return (Pb__Scan){MESSAGE(scan),
                      .n_columns = get->n_columns,
                      .columns = get->columns,
                      .n_attributes = get->n_attributes,
                      .attributes = get->attributes,
                      .filter = get->filter,
                      .versions = get->versions,
                      .first = wire_bytes(reversed ? range.stop : range.start),
                      .with_first = !reversed || range.stop.len == 0,
                      .last = wire_bytes(reversed ? range.start : range.stop),
                      .with_last = reversed,
                      .reversed = reversed,
                      .lazy_families = !reversed,
                      .reply_bytes = REPLY_BYTES};
}

static void close_on_server(const struct remote_scanner *scanner, uint64_t id)
{
    Pb__ScanRequest message = request_to(id);
    message.close = true;
    const struct request request = scan_request(&message);
    server_notify(scanner->client, &scanner->region.server, &request);
}

void remote_scanner_drop(struct remote_scanner *scanner)
{
    if (scanner->open)
        close_on_server(scanner, scanner->id);
    scanner->open = false;
    exchange_drop(&scanner->exchanges[scanner->awaited]);
}

void remote_scanner_free(struct remote_scanner *scanner)
{
    remote_scanner_drop(scanner);
    exchange_drop(&scanner->exchanges[scanner->awaited ^ 1]);
    arena_free(&scanner->arena);
}

/* ---- Reading ---- */

static int ask(struct remote_scanner *scanner, struct job *job, Pb__ScanRequest message)
{
    message.rows = scanner->rows_wanted;
    message.has_sequence = message.takes_parts = message.takes_heartbeats = true;
    message.sequence = scanner->sequence++;
    const struct request request = scan_request(&message);
    return exchange_begin(&scanner->exchanges[scanner->awaited], job, &scanner->region.server, &request);
}

int remote_scanner_open(struct remote_scanner *scanner, struct job *job, const char *table,
                        struct key_range keys, bool reversed)
{
    struct arena *arena = &scanner->arena;
    arena_reset(arena);
    const int rc = region_find(job, table, reversed ? keys.stop : keys.start,
                               reversed ? SIDE_BEFORE : SIDE_AT, arena, &scanner->region);
    if (rc < 0)
        return rc;
    scanner->range = key_range_copy(key_range_intersect(keys, scanner->region.range), arena);
    if (arena->failed)
        return error_no_memory(job->err);
    scanner->sequence = 0;
    scanner->rows_received = 0;
    scanner->breadth = scanner->reading->may_widen ? BREADTH_UNTRIED : BREADTH_SETTLED;
    Pb__Scan scan = scan_of(&scanner->reading->get, scanner->range, reversed);
    Pb__RegionName name = wire_region_name(scanner->region.name);
    return ask(scanner, job, (Pb__ScanRequest){MESSAGE(scan_request), .region = &name, .scan = &scan});
}

int remote_scanner_ask(struct remote_scanner *scanner, struct job *job)
{
    scanner->rows_wanted = MIN(scanner->rows_wanted * 8, SCANNER_ROWS_MAX);
    return ask(scanner, job, request_to(scanner->id));
}

int remote_scanner_receive(struct remote_scanner *scanner, struct job *job, struct arena *arena,
                           struct delivery *out)
{
    struct reply reply;
    const int rc = exchange_finish(&scanner->exchanges[scanner->awaited], job, arena, &reply);
    if (rc < 0)
        return rc;
    const Pb__ScanReply *message = reply.message;
    assert(message);
    const size_t results = message->n_partial;
    if (!scanner->open)
        scanner->read_point = message->read_point;
    scanner->id = message->scanner;
    scanner->open = message->more && message->more_in_region;
    scanner->rows_received += results;
    scanner->awaited ^= 1;
    if (scanner->open && results == 0)
        return 0;
    *out = (struct delivery){.cells = reply.cells,
                             .unfinished = scanner->open && message->partial[results - 1],
                             .one_row = results == 1,
                             .whole_families = scanner->breadth == BREADTH_FAMILIES};
    return 1;
}

/* ---- Between named columns and whole families ---- */

static int call(const struct remote_scanner *scanner, struct job *job, Pb__ScanRequest message,
                struct arena *arena, struct reply *reply)
{
    Pb__RegionName name = wire_region_name(scanner->region.name);
    message.region = message.scan ? &name : NULL;
    message.takes_parts = message.takes_heartbeats = true;
    const struct request request = scan_request(&message);
    return server_call(job, &scanner->region.server, &request, arena, reply);
}

/* Judges by the keys of a few rows. Deleted cells count too, since the server would have to pass each. */
static bool families_look_lean(const struct remote_scanner *scanner, struct job *job, struct key_range keys,
                               struct arena *arena)
{
    Pb__JavaObject lengths = lengths_for_values(arena);
    Pb__Get get = scanner->reading->families;
    get.filter = &lengths;
    get_make_raw(&get, arena);
    Pb__Scan scan = scan_of(&get, keys, false);
    scan.reply_bytes = LOOK_BYTES;
    const Pb__ScanRequest look = {MESSAGE(scan_request), .scan = &scan, .rows = LOOK_ROWS, .close = true};
    struct reply reply;
    if (call(scanner, job, look, arena, &reply) < 0)
        return false;
    struct tally tally = {0};
    for (struct key_value pair; reply.cells.len > 0;) {
        if (key_value_take(&reply.cells, &pair, job->err) < 0)
            return false;
        pair.cell.value = value_of_length(pair.cell.value);
        tally_takes(&tally, scanner->reading, &pair);
    }
    return tally.wanted_bytes > 0 && !tally_is_wasteful(&tally);
}

/* A server keeps what a moment held only while some scanner has that moment. So the old scanner must prove to
 * be still there once the new one is open. Neither call asks for rows. */
static int hand_over(struct remote_scanner *scanner, struct job *job, struct key_range keys,
                     enum breadth breadth, struct arena *arena)
{
    const struct reading *reading = scanner->reading;
    Pb__Scan scan = scan_of(breadth == BREADTH_FAMILIES ? &reading->families : &reading->get, keys, false);
    scan.has_read_point = true;
    scan.read_point = scanner->read_point;
    struct reply reply;
    int rc = call(scanner, job, (Pb__ScanRequest){MESSAGE(scan_request), .scan = &scan, .has_sequence = true},
                  arena, &reply);
    if (rc != 0)
        return rc;
    const uint64_t successor = ((const Pb__ScanReply *)reply.message)->scanner;
    rc = call(scanner, job, request_to(scanner->id), arena, &reply);
    close_on_server(scanner, rc < 0 ? successor : scanner->id);
    if (rc < 0)
        return rc;
    scanner->id = successor;
    scanner->sequence = 1;
    scanner->breadth = breadth;
    return 1;
}

bool remote_scanner_wants_change(const struct remote_scanner *scanner)
{
    return scanner->open &&
           (scanner->breadth == BREADTH_WASTEFUL ||
            (scanner->breadth == BREADTH_UNTRIED && scanner->rows_received >= LONG_SCAN_ROWS));
}

int remote_scanner_change(struct remote_scanner *scanner, struct job *job, struct slice start)
{
    const struct key_range keys = key_range_intersect((struct key_range){.start = start}, scanner->range);
    struct arena arena = {0};
    int rc;
    if (scanner->breadth == BREADTH_WASTEFUL) {
        rc = hand_over(scanner, job, keys, BREADTH_SETTLED, &arena);
    } else {
        /* Whatever fails here, the scanner that we have can go on, or will tell why not. */
        scanner->breadth = BREADTH_SETTLED;
        rc = families_look_lean(scanner, job, keys, &arena) &&
             hand_over(scanner, job, keys, BREADTH_FAMILIES, &arena) > 0;
    }
    arena_free(&arena);
    return rc;
}
