#include "engine/hbase/state/cluster.h"

#include "engine/base/escape.h"
#include "engine/model/names.h"

int no_such_namespace(struct slice namespace, struct error *err)
{
    return error_because(err, -ENOENT, REASON_NO_NAMESPACE, "Unknown namespace %s!", SHOWN(namespace));
}

int no_such_table(const char *table, struct error *err)
{
    return error_because(err, -ENOENT, REASON_NO_TABLE, "Unknown table %s!", table_shown_name(table));
}

int job_start(struct job *job, struct cluster *cluster, struct call *call)
{
    *job =
        (struct job){.client = &cluster->client, .cluster = cluster, .call = call, .batch_limit = SIZE_MAX};
    job_renew(job);
    return call_may_wait(call);
}

int job_start_on(struct job *job, struct store *store, const char *table, struct call *call)
{
    const int rc = job_start(job, cluster_of(store), call);
    return config_shows_table(&job->cluster->config, table) ? rc : no_such_table(table, job->err);
}
