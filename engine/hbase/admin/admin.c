/* Administration of namespaces, tables and snapshots. Each verb returns once the cluster has really finished.
 */
#include <stdlib.h>

#include "engine/base/escape.h"
#include "engine/hbase/admin/region_admin.h"
#include "engine/hbase/locate/master_and_meta.h"
#include "engine/hbase/locate/procedure.h"
#include "engine/hbase/locate/region_cache.h"
#include "engine/hbase/locate/schema_cache.h"
#include "engine/hbase/read/cursor.h"
#include "engine/hbase/read/scratch.h"
#include "engine/hbase/state/ops.h"
#include "engine/hbase/write/row_lock.h"
#include "engine/hbase_protocol/descriptor.h"

#define UNDO_MS 10000

static int table_procedure(struct job *job, const char *method, const char *table, struct arena *arena)
{
    const Pb__TableName name = wire_table_name(table);
    return procedure_on(job, method, wire_pack(&name.base, arena), arena);
}

static int refuse_existing(struct job *job, const char *table)
{
    bool enabled;
    const int rc = meta_state(job, table, &enabled);
    if (rc == 0)
        return error_set(job->err, -EEXIST, "Table already exists: %s!", table_shown_name(table));
    return rc == -ENOENT ? 0 : rc;
}

static int refuse_enabled(struct job *job, const char *table)
{
    bool enabled;
    const int rc = meta_state(job, table, &enabled);
    if (rc == 0 && enabled)
        return error_because(job->err, -EBUSY, REASON_NOT_DISABLED, "Table %s is enabled. Disable it first.",
                             table_shown_name(table));
    return rc;
}

/* ---- Namespaces ---- */

static int define_namespace(struct job *job, const struct admin *request, struct arena *arena)
{
    const struct settings *settings = request->settings ? request->settings : &(struct settings){0};
    const Pb__Namespace namespace = {MESSAGE(namespace), .name = wire_bytes(slice_of(request->name)),
                                     .n_settings = settings->count, .settings = wire_pairs(settings, arena)};
    int rc = arena_check(arena, job->err);
    const char *method = request->verb == ADMIN_CREATE_NAMESPACE ? "CreateNamespace" : "ModifyNamespace";
    if (rc == 0)
        rc = procedure_on(job, method, wire_pack(&namespace.base, arena), arena);
    return rc == -EEXIST ? error_set(job->err, -EEXIST, "Namespace already exists: %s!", request->name) : rc;
}

static int drop_namespace(struct job *job, const struct admin *request, struct arena *arena)
{
    const int rc = procedure_on(job, "DeleteNamespace", slice_of(request->name), arena);
    if (rc == -EINVAL && strstr(job->err->message, "empty namespaces"))
        return error_set(job->err, -ENOTEMPTY, "namespace %s still has tables", request->name);
    return rc == -ENOENT ? no_such_namespace(slice_of(request->name), job->err) : rc;
}

/* ---- Tables ---- */

static int create_table(struct job *job, const struct admin *request, struct arena *arena)
{
    struct slice *keys =
        (struct slice *)arena_copy(arena, slice_at(request->keys, request->key_count * sizeof *keys)).data;
    int rc = arena_check(arena, job->err);
    if (rc == 0)
        rc = refuse_existing(job, request->table);
    if (rc < 0)
        return rc;
    qsort(keys, request->key_count, sizeof *keys, slice_order);
    for (size_t i = 1; i < request->key_count; i++)
        if (slice_equal(keys[i - 1], keys[i]))
            return error_set(job->err, -EINVAL, "the split key '%s' is given twice", SHOWN(keys[i]));
    struct slice packed;
    rc = descriptor_pack(request->table, request->schema, NULL, arena, &packed, job->err);
    if (rc == 0)
        rc = procedure_with(job, "CreateTable", packed, keys, request->key_count, arena);
    return rc == -ENOENT ? no_such_namespace(table_namespace(request->table), job->err) : rc;
}

static int alter_table(struct job *job, const struct admin *request, struct arena *arena)
{
    struct row_lock lock = {request->table, &(struct slice){0}, .count = 1};
    int rc = row_lock(job, &lock);
    if (rc < 0)
        return rc;
    const Pb__TableSchema *original = NULL;
    struct table_schema schema;
    struct slice packed;
    rc = table_read_descriptor(job, request->table, arena, &original);
    if (rc == 0)
        rc = descriptor_to_schema(original, &schema, arena, job->err);
    if (rc == 0)
        rc = request->edit(request->context, &schema, arena, job->err);
    if (rc == 0)
        rc = schema_check(&schema, job->err);
    if (rc == 0)
        rc = descriptor_pack(request->table, &schema, original, arena, &packed, job->err);
    if (rc == 0) {
        const Pb__TableName name = wire_table_name(request->table);
        rc = procedure_with(job, "ModifyTable", wire_pack(&name.base, arena), &packed, 1, arena);
    }
    row_unlock(job, &lock);
    return rc;
}

static int set_enabled(struct job *job, const char *table, bool wanted, struct arena *arena)
{
    bool enabled;
    const int rc = meta_state(job, table, &enabled);
    if (rc < 0 || enabled == wanted)
        return rc;
    return table_procedure(job, wanted ? "EnableTable" : "DisableTable", table, arena);
}

static int switch_table(struct job *job, const struct admin *request, struct arena *arena)
{
    return set_enabled(job, request->table, request->verb == ADMIN_ENABLE_TABLE, arena);
}

static int drop_table(struct job *job, const struct admin *request, struct arena *arena)
{
    int rc = refuse_enabled(job, request->table);
    if (rc == 0)
        rc = table_procedure(job, "DeleteTable", request->table, arena);
    if (rc == 0)
        scratch_clear(&job->cluster->scratch, request->table);
    return rc;
}

static int refuse_content(struct job *job, const char *table)
{
    const int rc = table_has_rows(job, table, true);
    return rc > 0 ? error_set(job->err, -ENOTEMPTY, "table %s is not empty", table_shown_name(table)) : rc;
}

struct toggle {
    bool read_only; /* is swapped with the setting, so that a second alter undoes the first */
    bool swapped;
};

static int swap_read_only(void *context, struct table_schema *schema, struct arena *arena, struct error *err)
{
    struct toggle *toggle = context;
    const bool wanted = toggle->read_only;
    *toggle = (struct toggle){schema->read_only, true};
    return schema_restore_setting(schema, slice_of("READONLY"), slice_of(wanted ? "true" : "false"), arena,
                                  err);
}

/* It has a job of its own, so that it runs also after a cancellation. */
static void undo_dropping(struct job *job, const struct admin *swap, bool enables, struct arena *arena)
{
    struct call call = {0};
    struct job undo;
    int rc = job_start(&undo, job->cluster, &call);
    undo.deadline = steady_ms() + UNDO_MS;
    if (rc == 0)
        rc = alter_table(&undo, swap, arena);
    if (rc == 0 && enables)
        rc = set_enabled(&undo, swap->table, true, arena);
    if (rc < 0 && rc != -ENOENT)
        error_prefix(job->err, "the table may be left READONLY%s", enables ? " and disabled" : "");
}

/* Only an enabled table can be read, and only a disabled one dropped. While it is read-only in between, no
 * write of another client can slip in and be dropped with it. */
static int drop_empty_table(struct job *job, const struct admin *request, struct arena *arena)
{
    struct toggle toggle = {.read_only = true};
    const struct admin swap = {.table = request->table, .edit = swap_read_only, .context = &toggle};
    int rc = refuse_content(job, request->table);
    if (rc == 0 && job->cluster->has_labels)
        return error_set(job->err, -EPERM,
                         "visibility labels may hide cells, so table %s is not known to be empty; use "
                         "disable and drop",
                         table_shown_name(request->table));
    if (rc == 0)
        rc = alter_table(job, &swap, arena);
    if (!toggle.swapped || rc == -EACCES)
        return rc;
    if (rc == 0)
        rc = refuse_content(job, request->table);
    const bool disables = rc == 0;
    if (rc == 0)
        rc = set_enabled(job, request->table, false, arena);
    if (rc == 0)
        rc = drop_table(job, request, arena);
    if (rc < 0)
        undo_dropping(job, &swap, disables, arena);
    return rc;
}

static int rename_table(struct job *job, UNUSED const struct admin *request, UNUSED struct arena *arena)
{
    return error_set(job->err, -ENOTSUP, "a cluster cannot rename a table; use snapshot and clone_snapshot");
}

static int truncate_table(struct job *job, const struct admin *request, struct arena *arena)
{
    Pb__TableName name = wire_table_name(request->table);
    const struct nonce nonce = nonce_new(job->cluster);
    const Pb__TruncateOrder order = {MESSAGE(truncate_order), .table = &name,
                                     .keep_splits = request->keep_splits, .nonce_group = nonce.group,
                                     .nonce = nonce.number};
    int rc = set_enabled(job, request->table, false, arena);
    if (rc == 0)
        rc = procedure_run(job, "truncateTable", &order.base, arena);
    if (rc == 0)
        scratch_clear(&job->cluster->scratch, request->table);
    return rc;
}

/* ---- Snapshots ---- */

static struct slice pack_snapshot(const struct admin *request, struct arena *arena)
{
    const Pb__Snapshot snapshot = {
        MESSAGE(snapshot), .name = wire_bytes(slice_of(request->name)), .has_table = request->table != NULL,
        .table = wire_bytes(slice_of(request->table ? table_shown_name(request->table) : ""))};
    return wire_pack(&snapshot.base, arena);
}

/* Returns whether the snapshot exists for this mount. */
static int has_snapshot(struct job *job, const char *name, struct arena *arena)
{
    struct snapshot_info *snapshots;
    size_t count;
    const int rc = cluster_snapshots(&job->cluster->store, arena, &snapshots, &count, job->call);
    for (size_t i = 0; rc == 0 && i < count; i++)
        if (strcmp(snapshots[i].name, name) == 0)
            return 1;
    return rc;
}

static int require_snapshot(struct job *job, const char *name, struct arena *arena)
{
    const int rc = has_snapshot(job, name, arena);
    return rc == 0 ? error_because(job->err, -ENOENT, REASON_NO_SNAPSHOT, "Unknown snapshot %s!", name)
                   : MIN(rc, 0);
}

static int take_snapshot(struct job *job, const struct admin *request, struct arena *arena)
{
    const int64_t began_at = steady_ms();
    const Pb__Wrapper order = {MESSAGE(wrapper), .inner = wire_bytes(pack_snapshot(request, arena))};
    bool enabled;
    int rc = meta_state(job, request->table, &enabled);
    if (rc == 0 && (rc = has_snapshot(job, request->name, arena)) > 0)
        return error_set(job->err, -EEXIST, "Snapshot already exists: %s!", request->name);
    if (rc == 0)
        rc = master_call(job, "Snapshot", &order.base, TYPE_OF(empty), arena, NULL);
    for (const Pb__Verdict *done = NULL; rc == 0 && !(done && done->yes);) {
        rc = procedure_pause(job, began_at);
        if (rc == 0)
            rc = master_call(job, "IsSnapshotDone", &order.base, TYPE_OF(verdict), arena, &done);
    }
    return rc;
}

/* To HBase, cloning is restoring to a table that does not exist. */
static int restore_snapshot(struct job *job, const struct admin *request, struct arena *arena)
{
    int rc = require_snapshot(job, request->name, arena);
    if (rc < 0)
        return rc;
    rc = (request->verb == ADMIN_CLONE_SNAPSHOT ? refuse_existing : refuse_enabled)(job, request->table);
    if (rc == 0 || rc == -ENOENT)
        rc = procedure_on(job, "RestoreSnapshot", pack_snapshot(request, arena), arena);
    if (rc == 0)
        scratch_clear(&job->cluster->scratch, request->table);
    return rc;
}

static int delete_snapshot(struct job *job, const struct admin *request, struct arena *arena)
{
    const Pb__Wrapper order = {MESSAGE(wrapper), .inner = wire_bytes(pack_snapshot(request, arena))};
    const int rc = require_snapshot(job, request->name, arena);
    return rc < 0 ? rc : master_call(job, "DeleteSnapshot", &order.base, TYPE_OF(empty), arena, NULL);
}

/* ---- All verbs ---- */

static int leave_to_cluster(UNUSED struct job *job, UNUSED const struct admin *request,
                            UNUSED struct arena *arena)
{
    return 0;
}

static int check_in_reach(struct job *job, const struct admin *request)
{
    const bool of_namespace = request->verb == ADMIN_CREATE_NAMESPACE ||
                              request->verb == ADMIN_ALTER_NAMESPACE || request->verb == ADMIN_DROP_NAMESPACE;
    const struct slice namespace = of_namespace     ? slice_of(request->name)
                                   : request->table ? table_namespace(request->table)
                                                    : slice_of("");
    const int rc = namespace_check_writable(namespace, job->err);
    if (rc < 0 || of_namespace || !request->table ||
        config_shows_table(&job->cluster->config, request->table))
        return rc;
    if (request->verb == ADMIN_CREATE_TABLE || request->verb == ADMIN_CLONE_SNAPSHOT)
        return error_set(job->err, -EPERM, "the option tables= leaves %s out of this mount",
                         table_shown_name(request->table));
    return no_such_table(request->table, job->err);
}

int cluster_administer(struct store *store, const struct admin *request, struct call *call)
{
    static int (*const verbs[])(struct job *, const struct admin *, struct arena *) = {
        [ADMIN_CREATE_NAMESPACE] = define_namespace,
        [ADMIN_ALTER_NAMESPACE] = define_namespace,
        [ADMIN_DROP_NAMESPACE] = drop_namespace,
        [ADMIN_CREATE_TABLE] = create_table,
        [ADMIN_ALTER_TABLE] = alter_table,
        [ADMIN_ENABLE_TABLE] = switch_table,
        [ADMIN_DISABLE_TABLE] = switch_table,
        [ADMIN_DROP_TABLE] = drop_table,
        [ADMIN_DROP_EMPTY_TABLE] = drop_empty_table,
        [ADMIN_RENAME_TABLE] = rename_table,
        [ADMIN_TRUNCATE_TABLE] = truncate_table,
        [ADMIN_FLUSH] = upkeep_regions,
        [ADMIN_COMPACT] = upkeep_regions,
        [ADMIN_MAJOR_COMPACT] = upkeep_regions,
        [ADMIN_SPLIT] = upkeep_regions,
        [ADMIN_MERGE] = upkeep_merge,
        [ADMIN_SNAPSHOT] = take_snapshot,
        [ADMIN_CLONE_SNAPSHOT] = restore_snapshot,
        [ADMIN_RESTORE_SNAPSHOT] = restore_snapshot,
        [ADMIN_DELETE_SNAPSHOT] = delete_snapshot,
        [ADMIN_BALANCE] = upkeep_balance,
        [ADMIN_MOVE_REGION] = upkeep_move,
        [ADMIN_UPKEEP] = leave_to_cluster,
    };
    struct job job;
    int rc = job_start(&job, cluster_of(store), call);
    if (rc < 0 || (rc = check_in_reach(&job, request)) < 0)
        return rc;
    struct arena arena = {0};
    rc = verbs[request->verb](&job, request, &arena);
    arena_free(&arena);
    if (request->table) {
        tables_forget(job.cluster, request->table);
        regions_forget(job.cluster, request->table);
    }
    return rc;
}
