#include "engine/store_ops.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/base/escape.h"
#include "engine/base/number.h"
#include "engine/hbase/hbase.h"
#include "engine/lsm/open.h"
#include "engine/request_meter.h"

#define LEAST_MEMORY_BYTES MIB
#define MOST_CACHE_PERCENT 90

/* ---- Opening ---- */

int store_options_parse(struct store_options *options, const char *option, struct error *err)
{
    struct slice name;
    struct slice value;
    slice_cut(slice_of(option), '=', &name, &value);
    if (strcmp(option, "ro") == 0) {
        options->read_only = true;
        return 1;
    }
    if (strcmp(option, "reset_clock") == 0) {
        options->reset_clock = true;
        return 1;
    }
    if (slice_is(name, "memory")) {
        if (!parse_size(value, &options->memory_bytes) || options->memory_bytes < LEAST_MEMORY_BYTES)
            return error_set(err, -EINVAL, "memory=%s is no size of 1M or more, such as 512M or 2G",
                             SHOWN(value));
        return 1;
    }
    if (slice_is(name, "block_cache")) {
        int64_t percent;
        if (value.len > 0 && value.data[value.len - 1] == '%')
            value.len--;
        if (!parse_int64(value, &percent) || percent < 0 || percent > MOST_CACHE_PERCENT)
            return error_set(err, -EINVAL, "block_cache=%s is no percentage from 0 to %d", SHOWN(value),
                             MOST_CACHE_PERCENT);
        options->fixed_cache = true;
        options->cache_percent = (unsigned)percent;
        return 1;
    }
    return cluster_options_parse(&options->cluster, option, err);
}

bool store_address_is_path(const char *address)
{
    const struct slice scheme = slice_at(address, strcspn(address, ":/"));
    const char *rest = address + scheme.len;
    return rest[0] != ':' ||
           !(strncmp(rest, "://", 3) == 0 || slice_is(scheme, "hbase") || slice_is(scheme, "hbase+rpc"));
}

int store_open(const char *address, const struct store_options *options, struct store **out,
               struct error *err)
{
    const bool is_cluster = hbase_is_address(address);
    if (!is_cluster && !store_address_is_path(address))
        return error_set(err, -EINVAL,
                         "%s is no address: a cluster's begins with hbase:// or hbase+rpc://, and a "
                         "directory of such a name needs ./ before it",
                         address);
    if (!is_cluster && options->cluster.example)
        return error_set(err, -EINVAL, "the option %s is for a cluster, and %s is a directory",
                         options->cluster.example, address);
    struct request_meter *meter = calloc(1, sizeof *meter);
    if (!meter)
        return error_no_memory(err);
    const int rc = (is_cluster ? hbase_open : lsm_open)(address, options, out, err);
    if (rc < 0) {
        free(meter);
        return rc;
    }
    (*out)->meter = meter;
    thread_pool_init(&(*out)->scan_threads);
    (*out)->read_only_cause = options->read_only ? "the store is opened read-only"
                                                 : "a cluster is read-only without the option `writable`";
    return 0;
}

int store_close(struct store *store, struct error *err)
{
    if (!store)
        return 0;
    thread_pool_stop(&store->scan_threads);
    free(store->meter);
    return store->ops->close(store, err);
}

bool store_is_read_only(const struct store *store)
{
    return store->read_only;
}

struct budget *store_budget(struct store *store)
{
    return &store->budget;
}

struct thread_pool *store_scan_threads(struct store *store)
{
    return &store->scan_threads;
}

int64_t store_now(struct store *store)
{
    return store->ops->now(store);
}

/* ---- Changes ---- */

void store_listen(struct store *store, void (*listener)(void *context, const struct change *change),
                  void *context)
{
    store->listener = listener;
    store->listener_context = context;
}

static void announce(const struct store *store, struct change change, const struct call *call)
{
    change.origin = call->origin;
    if (store->listener)
        store->listener(store->listener_context, &change);
}

static bool may_have_changed(int rc, const struct call *call)
{
    return rc == 0 || call->error.reason == REASON_OUTCOME_UNKNOWN;
}

static int check_writable(const struct store *store, struct error *err)
{
    return store->read_only ? error_set(err, -EROFS, "%s", store->read_only_cause) : 0;
}

/* ---- Reading ---- */

int store_get(struct store *store, const char *table, const struct slice *keys, size_t count,
              const struct selection *selection, struct arena *arena, struct rows *out, struct call *call)
{
    struct row *rows = ARENA_NEW(arena, struct row, count);
    if (!rows)
        return error_no_memory(&call->error);
    for (size_t i = 0; i < count; i++) {
        const int rc = row_key_check(keys[i], &call->error);
        if (rc < 0)
            return rc;
        rows[i].key = arena_copy(arena, keys[i]);
    }
    if (arena->failed)
        return error_no_memory(&call->error);
    *out = (struct rows){rows, count, NEVER};
    const uint64_t begun = gauge_begin(&store->meter->reads, count);
    const int rc = store->ops->get(store, table, keys, count, selection, arena, rows, &out->valid_ms, call);
    gauge_end(&store->meter->reads, begun);
    return rc;
}

int store_scan(struct store *store, const char *table, const struct scan *scan, struct cursor **out,
               struct call *call)
{
    tally_add(&store->meter->scans, 1);
    return store->ops->scan(store, table, scan, out, call);
}

int cursor_next(struct cursor *cursor, struct rows *batch, struct call *call)
{
    return cursor->ops->next(cursor, batch, call);
}

int cursor_seek(struct cursor *cursor, struct slice key, struct call *call)
{
    return cursor->ops->seek(cursor, key, call);
}

int cursor_fork(struct cursor *cursor, const struct scan *scan, struct cursor **out, struct call *call)
{
    return cursor->ops->fork(cursor, scan, out, call);
}

int cursor_partition(struct cursor *cursor, size_t piece_bytes, struct arena *arena, struct slice **cuts,
                     size_t *count, struct call *call)
{
    return cursor->ops->partition(cursor, piece_bytes, arena, cuts, count, call);
}

int cursor_columns(struct cursor *cursor, struct arena *arena, struct column **out, size_t *count,
                   struct call *call)
{
    return cursor->ops->columns ? cursor->ops->columns(cursor, arena, out, count, call) : 0;
}

bool cursor_keeps_moment(const struct cursor *cursor)
{
    return cursor->ops->keeps_moment;
}

void cursor_close(struct cursor *cursor)
{
    if (cursor)
        cursor->ops->close(cursor);
}

/* ---- Writing ---- */

int store_mutate(struct store *store, const char *table, const struct mutation *mutations, size_t count,
                 size_t *applied, struct call *call)
{
    struct error refusal;
    size_t sound = 0;
    int refused = check_writable(store, &refusal);
    while (refused == 0 && sound < count && (refused = mutation_check(&mutations[sound], &refusal)) == 0)
        sound++;

    size_t done = 0;
    int rc = 0;
    if (sound > 0) {
        const uint64_t begun = gauge_begin(&store->meter->writes, sound);
        rc = store->ops->mutate(store, table, mutations, sound, &done, call);
        gauge_end(&store->meter->writes, begun);
    }
    for (size_t i = 0; store->listener && i < (may_have_changed(rc, call) ? sound : done); i++)
        announce(store, (struct change){CHANGE_ROW, table, mutations[i].row, .mutation = &mutations[i]},
                 call);
    if (applied)
        *applied = done;
    if (rc < 0 || refused == 0)
        return rc;
    call->error = refusal;
    return refused;
}

static int check_place(const struct store *store, const struct place *place, size_t value_bytes,
                       struct error *err)
{
    int rc = check_writable(store, err);
    if (rc == 0)
        rc = row_key_check(place->row, err);
    return rc < 0 ? rc : cell_size_check(place->column.qualifier, value_bytes, err);
}

int store_admit(struct store *store, const struct place *place, size_t value_bytes, bool exclusive,
                struct admission *admission, struct call *call)
{
    const int rc = check_place(store, place, value_bytes, &call->error);
    return rc < 0 ? rc : store->ops->admit(store, place, value_bytes, exclusive, admission, call);
}

void store_release(struct store *store, struct admission *admission)
{
    store->ops->release(store, admission);
}

int store_move(struct store *store, const struct place *from, const struct place *to, bool keep_target,
               struct call *call)
{
    if (from->column.scope != to->column.scope || from->column.scope == SCOPE_FAMILY)
        return error_set(&call->error, -EINVAL, "only a cell moves to a cell, and a row to a row");
    int rc = check_place(store, from, 0, &call->error);
    if (rc == 0)
        rc = check_place(store, to, 0, &call->error);
    if (rc < 0)
        return rc;
    const uint64_t begun = gauge_begin(&store->meter->writes, 1);
    rc = store->ops->move(store, from, to, keep_target, call);
    gauge_end(&store->meter->writes, begun);
    if (may_have_changed(rc, call)) {
        announce(store, (struct change){.kind = CHANGE_ROW, .name = from->table, .row = from->row}, call);
        announce(store, (struct change){.kind = CHANGE_ROW, .name = to->table, .row = to->row}, call);
    }
    return rc;
}

int store_sync(struct store *store, struct call *call)
{
    return store->ops->sync(store, call);
}

/* ---- Bulk loading ---- */

int bulk_writer_open(struct store *store, const char *table, const struct load *load,
                     struct bulk_writer **out, struct call *call)
{
    int rc = check_writable(store, &call->error);
    if (rc == 0)
        rc = store->ops->load(store, table, load, out, call);
    if (rc < 0)
        return rc;
    (*out)->store = store;
    (void)snprintf((*out)->table.full, sizeof(*out)->table.full, "%s", table);
    return 0;
}

int bulk_writer_commit(struct bulk_writer *writer, struct load_report *report, struct call *call)
{
    const int rc = writer->ops->commit(writer, report, call);
    /* Where a store cannot commit in one step, a failed load leaves a part. */
    announce(writer->store, (struct change){.kind = CHANGE_TABLE, .name = writer->table.full}, call);
    return rc;
}

/* ---- The catalog ---- */

int store_namespaces(struct store *store, struct arena *arena, struct namespace_info **out, size_t *count,
                     struct call *call)
{
    return store->ops->namespaces(store, arena, out, count, call);
}

int store_tables(struct store *store, const char *namespace, struct arena *arena, const char ***out,
                 size_t *count, struct call *call)
{
    return store->ops->tables(store, namespace, arena, out, count, call);
}

int store_describe(struct store *store, const char *table, struct arena *arena, struct table_info *out,
                   struct call *call)
{
    return store->ops->describe(store, table, arena, out, call);
}

int store_describe_if_shown(struct store *store, const char *table, struct arena *arena,
                            struct table_info *out, struct call *call)
{
    const int rc = store_describe(store, table, arena, out, call);
    return rc == -EACCES ? store_find_table(store, table, arena, out, call) : rc;
}

int store_find_table(struct store *store, const char *table, struct arena *arena, struct table_info *out,
                     struct call *call)
{
    return (store->ops->find_table ? store->ops->find_table : store->ops->describe)(store, table, arena, out,
                                                                                    call);
}

int store_regions(struct store *store, const char *table, struct arena *arena, struct region_info **out,
                  size_t *count, struct call *call)
{
    return store->ops->regions(store, table, arena, out, count, call);
}

int store_snapshots(struct store *store, struct arena *arena, struct snapshot_info **out, size_t *count,
                    struct call *call)
{
    return store->ops->snapshots(store, arena, out, count, call);
}

int64_t store_catalog_valid_ms(const struct store *store)
{
    return store->catalog_valid_ms;
}

/* ---- Administration ---- */

static int check_new_table_name(const char *full, struct error *err)
{
    struct table_name name;
    if (!strchr(full, ':'))
        return error_set(err, -EINVAL, "'%s' is no full name of a table", SHOWN(slice_of(full)));
    return table_name_parse(slice_of(full), &name, err);
}

static int check_request(const struct admin *request, struct error *err)
{
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < request->key_count; i++)
        rc = row_key_check(request->keys[i], err) < 0 ? error_prefix(err, "bad split key") : 0;
    if (rc < 0)
        return rc;
    switch (request->verb) {
    case ADMIN_CREATE_NAMESPACE:
        if (strcmp(request->name, "hbase") == 0)
            return error_set(err, -EINVAL, "the namespace hbase is kept for HBase's own tables");
        return namespace_name_check(slice_of(request->name), err);
    case ADMIN_DROP_NAMESPACE:
        return strcmp(request->name, DEFAULT_NAMESPACE) == 0
                   ? error_set(err, -EPERM, "the namespace default always exists")
                   : 0;
    case ADMIN_CREATE_TABLE:
        rc = check_new_table_name(request->table, err);
        return rc < 0 ? rc : schema_check(request->schema, err);
    case ADMIN_CLONE_SNAPSHOT:
        return check_new_table_name(request->table, err);
    case ADMIN_RENAME_TABLE:
        return check_new_table_name(request->name, err);
    case ADMIN_SNAPSHOT:
        return snapshot_name_check(slice_of(request->name), err);
    default:
        return 0;
    }
}

static void announce_request(const struct store *store, const struct admin *request, bool succeeded,
                             const struct call *call)
{
    struct change of_table = {.kind = CHANGE_TABLE, .name = request->table};
    switch (request->verb) {
    case ADMIN_CREATE_NAMESPACE:
    case ADMIN_DROP_NAMESPACE:
        announce(store, (struct change){.kind = CHANGE_NAMESPACE, .name = request->name}, call);
        break;
    case ADMIN_RENAME_TABLE:
        of_table.dropped = succeeded && strcmp(request->table, request->name) != 0;
        announce(store, of_table, call);
        announce(store, (struct change){.kind = CHANGE_TABLE, .name = request->name}, call);
        break;
    case ADMIN_DROP_TABLE:
    case ADMIN_DROP_EMPTY_TABLE:
        of_table.dropped = succeeded;
        announce(store, of_table, call);
        break;
    case ADMIN_CREATE_TABLE:
    case ADMIN_ALTER_TABLE:
    case ADMIN_ENABLE_TABLE:
    case ADMIN_DISABLE_TABLE:
    case ADMIN_TRUNCATE_TABLE:
    case ADMIN_CLONE_SNAPSHOT:
    case ADMIN_RESTORE_SNAPSHOT:
        announce(store, of_table, call);
        break;
    default: /* the others change nothing that a read returns */
        break;
    }
}

static int find_snapshot_table(struct store *store, struct admin *request, struct arena *arena,
                               struct call *call)
{
    struct snapshot_info *snapshots;
    size_t count;
    const int rc = store_snapshots(store, arena, &snapshots, &count, call);
    if (rc < 0)
        return rc;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(snapshots[i].name, request->name) == 0) {
            request->table = snapshots[i].table;
            return 0;
        }
    }
    return error_set(&call->error, -ENOENT, "Unknown snapshot %s!", SHOWN(slice_of(request->name)));
}

int store_administer(struct store *store, const struct admin *request, struct call *call)
{
    struct admin full = *request;
    struct arena arena = {0};
    int rc = check_writable(store, &call->error);
    if (rc == 0)
        rc = check_request(request, &call->error);
    if (rc == 0 && request->verb == ADMIN_RESTORE_SNAPSHOT)
        rc = find_snapshot_table(store, &full, &arena, call);
    if (rc == 0) {
        rc = store->ops->administer(store, &full, call);
        if (may_have_changed(rc, call))
            announce_request(store, &full, rc == 0, call);
    }
    arena_free(&arena);
    return rc;
}

/* ---- Backups ---- */

static int refuse_cluster(struct error *err)
{
    return error_set(
        err, -ENOTSUP,
        "a cluster's files are HBase's own: back up with `snapshot` and ExportSnapshot, check and "
        "repair with HBCK2, and print files with `hbase hfile` and `hbase wal`");
}

int store_backup(struct store *store, const char *path, struct backup_report *report, struct call *call)
{
    return store->ops->backup ? store->ops->backup(store, path, report, call) : refuse_cluster(&call->error);
}

int store_address_check_local(const char *address, struct error *err)
{
    return hbase_is_address(address) ? refuse_cluster(err) : 0;
}

/* ---- Status ---- */

int store_status(struct store *store, struct arena *arena, struct store_status *out, struct call *call)
{
    const int rc = store->ops->status(store, arena, out, call);
    if (rc < 0)
        return rc;
    struct request_meter *meter = store->meter;
    const struct metric requests[] = {
        {"reads_total", "Rows asked for by key", gauge_rows(&meter->reads)},
        {"read_seconds_total", "Time spent on them, from a sample", gauge_seconds(&meter->reads)},
        {"writes_total", "Changes to a row", gauge_rows(&meter->writes)},
        {"write_seconds_total", "Time spent on them, from a sample", gauge_seconds(&meter->writes)},
        {"scans_total", "Scans and listings", (double)tally_sum(&meter->scans)},
    };
    struct metric *all = ARENA_NEW(arena, struct metric, out->metric_count + COUNT_OF(requests));
    if (!all)
        return error_no_memory(&call->error);
    for (size_t i = 0; i < out->metric_count; i++)
        all[i] = out->metrics[i];
    memcpy(all + out->metric_count, requests, sizeof requests);
    out->metrics = all;
    out->metric_count += COUNT_OF(requests);
    return 0;
}

int store_user(struct store *store, struct buffer *name, struct call *call)
{
    return store->ops->user ? store->ops->user(store, name, call) : 0;
}

int store_space(struct store *store, struct statvfs *out, struct call *call)
{
    return store->ops->space(store, out, call);
}
