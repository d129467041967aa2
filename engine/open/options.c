/* Parses the options of a store. */
#include "engine/base/escape.h"
#include "engine/base/text/number.h"
#include "engine/open/open.h"

#define LEAST_MEMORY_BYTES MIB
#define MOST_CACHE_PERCENT 90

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

static int cluster_options_parse(struct cluster_options *options, const char *option, struct error *err)
{
    /* Unlike the other cluster options, `writable` is accepted for a data directory, which is writable
     * anyway. One command line can then serve both kinds of store. */
    if (strcmp(option, "writable") == 0) {
        options->writable = true;
        return 1;
    }
    const int rc = take_option(options, option, err);
    if (rc > 0)
        options->example = option;
    return rc;
}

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
