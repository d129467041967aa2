/* Opens a store of either kind. This is the only folder that knows both the embedded store and the cluster.
 */
#pragma once

#include "engine/store/store.h"

/* Parses one option as users type it, such as "memory=1G". Returns 1 if it is an option of a store, and 0 if
 * it is not. `options` may borrow from `option`. */
MUST_CHECK int store_options_parse(struct store_options *options, const char *option, struct error *err);

/* Returns true if the address names a directory. An address that only resembles a cluster's, such as
 * `hbase:/x`, names neither kind of store. */
bool store_address_is_path(const char *address);

/* Fails with ENOTSUP for a cluster's address. Tools that work on a data directory's files call this. */
MUST_CHECK int store_address_check_local(const char *address, struct error *err);

/* Opens or creates the store at `address`, and recovers it from any crash. */
MUST_CHECK int store_open(const char *address, const struct store_options *options, struct store **out,
                          struct error *err);
