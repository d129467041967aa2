#include "engine/store/cluster_options.h"

#include "engine/base/text/number.h"
#include "engine/hbase/open/hbase.h"

bool hbase_is_address(const char *address)
{
    const struct slice text = slice_of(address);
    return slice_starts_with(text, slice_of("hbase://")) || slice_starts_with(text, slice_of("hbase+rpc://"));
}

static const char **text_option(struct cluster_options *options, struct slice name)
{
    const struct {
        const char *name;
        const char **value;
    } known[] = {
        {"site", &options->site},     {"principal", &options->principal},
        {"keytab", &options->keytab}, {"server_principal", &options->server_principal},
        {"ca", &options->ca},         {"cert", &options->cert},
        {"key", &options->key},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (slice_is(name, known[i].name))
            return known[i].value;
    return NULL;
}

static int take_duration(const char *option, struct slice value, int64_t *ms, struct error *err)
{
    if (!parse_duration(value, 1000, ms))
        return error_set(err, -EINVAL, "%s: give a time such as 500ms, 30s or 5m", option);
    return 1;
}

static int take_option(struct cluster_options *options, const char *option, struct error *err)
{
    struct slice name;
    struct slice value;
    if (!slice_cut(slice_of(option), '=', &name, &value)) {
        options->tls |= slice_is(name, "tls");
        return slice_is(name, "tls");
    }
    if (slice_is(name, "timeout"))
        return take_duration(option, value, &options->timeout_ms, err);
    if (slice_is(name, "cache"))
        return take_duration(option, value, &options->cache_ms, err);

    const char **text = text_option(options, name);
    if (slice_is(name, "tables")) {
        if (options->table_count == CLUSTER_GLOBS_MAX)
            return error_set(err, -EINVAL, "tables= can be given at most %d times", CLUSTER_GLOBS_MAX);
        text = &options->tables[options->table_count++];
    }
    if (!text)
        return 0;
    *text = (const char *)value.data;
    return value.len > 0 ? 1 : error_set(err, -EINVAL, "%s needs a value", option);
}

int cluster_options_parse(struct cluster_options *options, const char *option, struct error *err)
{
    /* A data directory is writable anyway, so one command line can serve both kinds of store. */
    if (strcmp(option, "writable") == 0) {
        options->writable = true;
        return 1;
    }
    const int rc = take_option(options, option, err);
    if (rc > 0)
        options->example = option;
    return rc;
}
