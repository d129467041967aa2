/* Stands in for the cluster store in a build that lacks its libraries. */
#include "engine/hbase/open/hbase.h"

int hbase_open(const char *address, UNUSED const struct store_options *options, UNUSED struct store **out,
               struct error *err)
{
    return error_set(err, -ENOTSUP,
                     "%s: this cellfs was built without the HBase client; install protobuf-c-compiler, "
                     "libprotobuf-c-dev, libzookeeper-mt-dev, libkrb5-dev, libssl-dev and libexpat1-dev, and "
                     "build it again",
                     address);
}
