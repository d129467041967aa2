#include "engine/hbase/config/config.h"

#include <fnmatch.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "engine/base/escape.h"
#include "engine/base/text/number.h"
#include "engine/hbase/config/site.h"
#include "engine/model/names.h"

#define ZOOKEEPER_PORT 2181
#define MASTER_PORT 16000

bool server_from(struct slice host, int64_t port, struct server_address *out)
{
    if (host.len == 0 || host.len >= sizeof out->host || port < 1 || port > UINT16_MAX)
        return false;
    for (size_t i = 0; i < host.len; i++)
        if (host.data[i] <= ' ' || host.data[i] > '~')
            return false;
    *slice_write((uint8_t *)out->host, host) = '\0';
    out->port = (uint16_t)port;
    return true;
}

bool server_parse(struct slice text, uint16_t default_port, struct server_address *out)
{
    int64_t port = default_port;
    const uint8_t *colon = text.len > 0 ? memrchr(text.data, ':', text.len) : NULL;
    if (colon && text.data[text.len - 1] != ']') {
        const size_t host_len = (size_t)(colon - text.data);
        if (!parse_int64(slice_tail(text, host_len + 1), &port))
            return false;
        text.len = host_len;
    }
    if (text.len > 2 && text.data[0] == '[' && text.data[text.len - 1] == ']')
        text = slice_at(text.data + 1, text.len - 2);
    return server_from(text, port, out);
}

bool config_shows_table(const struct cluster_config *config, const char *table)
{
    const struct cluster_options *options = &config->options;
    for (size_t i = 0; i < options->table_count; i++)
        if (fnmatch(options->tables[i], table, 0) == 0 ||
            fnmatch(options->tables[i], table_shown_name(table), 0) == 0)
            return true;
    return options->table_count == 0;
}

static int take_seeds(struct cluster_config *config, struct slice list, uint16_t default_port,
                      struct error *err)
{
    for (bool more = true; more;) {
        struct slice item;
        more = slice_cut(list, ',', &item, &list);
        if (config->seed_count == SEEDS_MAX)
            return error_set(err, -EINVAL, "an address can have at most %d hosts", SEEDS_MAX);
        if (!server_parse(site_trim(item), default_port, &config->seeds[config->seed_count++]))
            return error_set(err, -EINVAL, "'%s' is not HOST or HOST:PORT", SHOWN(item));
    }
    return 0;
}

static const char *site_either(const struct settings *site, const char *name, const char *otherwise)
{
    const char *value = settings_get(site, name);
    return value ? value : settings_get(site, otherwise);
}

/* Takes the seeds from the site file. Like Java's client, it prefers the hbase.client.* properties. */
static int take_site_address(struct cluster_config *config, const struct settings *site, struct error *err)
{
    const char *path = config->options.site;
    if (!path)
        return error_set(err, -EINVAL, "it names no host: write hbase://HOST, or give site=FILE");
    const char *servers = site_either(site, "hbase.client.bootstrap.servers", "hbase.masters");
    const char *client_quorum = settings_get(site, "hbase.client.zookeeper.quorum");
    const char *quorum = client_quorum ? client_quorum : settings_get(site, "hbase.zookeeper.quorum");
    const char *registry = settings_get(site, "hbase.client.registry.impl");
    config->registry |= servers && (!quorum || (registry && !strstr(registry, "ZKConnectionRegistry")));
    if (config->registry && !servers)
        return error_set(err, -EINVAL, "%s has no hbase.client.bootstrap.servers", path);
    if (!servers && !quorum)
        return error_set(err, -EINVAL, "%s has no hbase.zookeeper.quorum or hbase.client.bootstrap.servers",
                         path);

    const char *port_text =
        settings_get(site, config->registry ? "hbase.master.port" : "hbase.zookeeper.property.clientPort");
    if (!config->registry && client_quorum)
        port_text = site_either(site, "hbase.client.zookeeper.property.clientPort",
                                "hbase.zookeeper.property.clientPort");
    int64_t port = config->registry ? MASTER_PORT : ZOOKEEPER_PORT;
    if (port_text && (!parse_int64(slice_of(port_text), &port) || port < 1 || port > UINT16_MAX))
        return error_set(err, -EINVAL, "%s: '%s' is no port", path, port_text);
    const char *hosts = config->registry ? servers : quorum;
    if (strstr(hosts, "${"))
        return error_set(err, -EINVAL, "%s: '%s' has a variable without a value", path, hosts);
    return take_seeds(config, slice_of(hosts), (uint16_t)port, err);
}

static int take_address(struct cluster_config *config, const struct settings *site, struct error *err)
{
    const char *rest = strstr(config->address, "://") + 3;
    const char *path = strchrnul(rest, '/');
    const char *parent = settings_get(site, "zookeeper.znode.parent");
    config->registry = config->address[strlen("hbase")] == '+';
    config->znode = strlen(path) > 1 ? path : parent ? parent : "/hbase";
    if (path == rest)
        return take_site_address(config, site, err);
    return take_seeds(config, slice_at(rest, (size_t)(path - rest)),
                      config->registry ? MASTER_PORT : ZOOKEEPER_PORT, err);
}

static bool site_says(const struct settings *site, const char *name, const char *value)
{
    const char *found = settings_get(site, name);
    return found && strcasecmp(found, value) == 0;
}

static void fill_in(const char **option, const char *value)
{
    if (!*option)
        *option = value;
}

/* Returns the path of a key store if it is PEM, else NULL. OpenSSL cannot read Java's own formats. */
static const char *site_pem(const struct settings *site, const char *location, const char *type)
{
    const char *path = settings_get(site, location);
    return path && (site_says(site, type, "PEM") || fnmatch("*.pem", path, 0) == 0) ? path : NULL;
}

static void take_security(struct cluster_config *config, const struct settings *site)
{
    struct cluster_options *options = &config->options;
    config->kerberos = options->principal || options->keytab || options->server_principal ||
                       site_says(site, "hbase.security.authentication", "kerberos");
    if (config->kerberos && !options->principal && !options->keytab) {
        options->principal = settings_get(site, "hbase.client.keytab.principal");
        options->keytab = settings_get(site, "hbase.client.keytab.file");
    }
    config->master_principal =
        options->server_principal ? NULL : settings_get(site, "hbase.master.kerberos.principal");
    fill_in(&options->server_principal, settings_get(site, "hbase.regionserver.kerberos.principal"));
    fill_in(&options->server_principal, "hbase/_HOST");
    fill_in(&config->master_principal, options->server_principal);
    config->reverse_lookup =
        !site_says(site, "hbase.unsafe.client.kerberos.hostname.disable.reversedns", "true");

    const char *levels = settings_get(site, "hbase.rpc.protection");
    static const char *const names[] = {"authentication", "integrity", "privacy"};
    for (unsigned i = 0; i < COUNT_OF(names); i++)
        if (!levels || strcasestr(levels, names[i]))
            config->protections |= 1U << i;

    options->tls |= options->ca || options->cert || options->key ||
                    site_says(site, "hbase.client.netty.tls.enabled", "true");
    if (options->tls) {
        fill_in(&options->ca,
                site_pem(site, "hbase.rpc.tls.truststore.location", "hbase.rpc.tls.truststore.type"));
        fill_in(&options->cert,
                site_pem(site, "hbase.rpc.tls.keystore.location", "hbase.rpc.tls.keystore.type"));
    }
}

static size_t cell_limit(const struct settings *site)
{
    const char *text = settings_get(site, "hbase.server.keyvalue.maxsize");
    int64_t bytes;
    if (!text || !parse_int64(slice_of(text), &bytes))
        return 10 * MIB;
    return bytes > 0 ? (size_t)bytes : SIZE_MAX;
}

/* Makes the path absolute, because the file is read again after the daemon has changed its directory. */
static int keep_path(const char *option, const char **path, struct arena *arena, struct error *err)
{
    char absolute[PATH_MAX];
    if (!*path)
        return 0;
    if (!realpath(*path, absolute) || access(absolute, R_OK) < 0)
        return error_system(err, -errno, "%s=%s", option, *path);
    *path = arena_text(arena, slice_of(absolute));
    return arena_check(arena, err);
}

static int keep_options(struct cluster_options *options, struct arena *arena, struct error *err)
{
    const char **texts[] = {&options->site, &options->principal, &options->server_principal};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (*texts[i])
            *texts[i] = arena_text(arena, slice_of(*texts[i]));
    for (size_t i = 0; i < options->table_count; i++)
        options->tables[i] = arena_text(arena, slice_of(options->tables[i]));
    options->example = NULL;
    return arena_check(arena, err);
}

/* Returns the user name to send without Kerberos: as in Java's client, HADOOP_USER_NAME or the login name. */
static const char *user_name(struct arena *arena)
{
    const char *given = getenv("HADOOP_USER_NAME");
    if (given && *given)
        return arena_text(arena, slice_of(given));
    struct passwd entry;
    struct passwd *found = NULL;
    char room[4096];
    getpwuid_r(geteuid(), &entry, room, sizeof room, &found);
    return arena_text(arena, slice_of(found ? found->pw_name : "nobody"));
}

int config_load(struct cluster_config *config, const char *address, const struct cluster_options *options,
                struct arena *arena, struct error *err)
{
    *config = (struct cluster_config){
        .options = *options, .address = arena_text(arena, slice_of(address)), .user = user_name(arena)};
    struct settings site = {0};
    int rc = keep_options(&config->options, arena, err);
    if (rc == 0 && options->site)
        rc = site_read(options->site, config->user, &site, arena, err);
    if (rc == 0)
        rc = take_address(config, &site, err);
    if (rc < 0)
        return rc;
    take_security(config, &site);
    config->cell_bytes_max = cell_limit(&site);

    struct cluster_options *kept = &config->options;
    const char *names[] = {"keytab", "ca", "cert", "key"};
    const char **paths[] = {&kept->keytab, &kept->ca, &kept->cert, &kept->key};
    for (size_t i = 0; rc == 0 && i < COUNT_OF(paths); i++)
        rc = keep_path(names[i], paths[i], arena, err);
    return rc;
}
