#include "engine/open/open.h"

#include "engine/hbase/open/hbase.h"
#include "engine/lsm/open/open.h"
#include "engine/store/store_ops.h"

/* Returns the address from the colon on if its scheme is hbase or hbase+rpc, and otherwise NULL. */
static const char *after_cluster_scheme(const char *address)
{
    const struct slice scheme = slice_at(address, strcspn(address, ":"));
    const bool known = slice_is(scheme, "hbase") || slice_is(scheme, "hbase+rpc");
    return known ? strchr(address, ':') : NULL;
}

static bool is_cluster_address(const char *address)
{
    const char *rest = after_cluster_scheme(address);
    return rest && strncmp(rest, "://", 3) == 0;
}

int store_address_check_local(const char *address, struct error *err)
{
    return is_cluster_address(address) ? store_refuse_cluster_files(err) : 0;
}

bool store_address_is_path(const char *address)
{
    return !after_cluster_scheme(address) && strncmp(address + strcspn(address, ":/"), "://", 3) != 0;
}

int store_open(const char *address, const struct store_options *options, struct store **out,
               struct error *err)
{
    const bool is_cluster = is_cluster_address(address);
    if (!is_cluster && !store_address_is_path(address))
        return error_set(err, -EINVAL,
                         "%s is no address: a cluster's begins with hbase:// or hbase+rpc://, and a "
                         "directory of such a name needs ./ before it",
                         address);
    if (!is_cluster && options->cluster.example)
        return error_set(err, -EINVAL, "the option %s is for a cluster, and %s is a directory",
                         options->cluster.example, address);
    return store_open_with(is_cluster ? hbase_open : lsm_open, address, options, out, err);
}
