/* Keeps a server's open scanners by id. As in HBase, an id works on any connection, but here only for the
 * user who opened it. An open scanner keeps old store files from being deleted, so one that a client forgets
 * ends when its lease runs out. Any thread may call these functions. */
#pragma once

#include "engine/scan/scanner.h"
#include "tools/servers/common/client.h"

#define SCANS_MAX 4096
#define SCANS_PER_CLIENT_MAX 256
#define SCAN_LEASE_SECONDS 3600
#define ORPHAN_LEASE_SECONDS 60 /* The lease after the scan's last client has disconnected. */

struct open_scan {
    struct filter *filter;
    struct scanner *scanner; /* This is NULL once the scan has ended. */
    bool failed;
    bool sorted;
    size_t cells_per_result;
    struct rows batch;
    size_t row; /* `row` and `cell` point at the next cell of `batch` to send. */
    size_t cell;
};

void open_scan_end(struct open_scan *scan);

struct scan_registry *scan_registry_new(void);
void scan_registry_free(struct scan_registry *registry);

/* Takes ownership of the scan and returns its id. After a failure the scan is ended. At a limit, the registry
 * ends the least recently used scan of this client, or of a client that is gone. */
MUST_CHECK int32_t scan_registry_add(struct client *client, struct open_scan *scan);

/* Lends a scan to one caller at a time, or returns NULL with the cause in the client's call. The caller gives
 * it back with scan_registry_return, where `keep` says whether its id stays valid. */
struct open_scan *scan_registry_borrow(struct client *client, int32_t id);
void scan_registry_return(struct client *client, struct open_scan *scan, bool keep);

void scan_registry_forget_client(const struct client *client);

/* Ends the scans whose lease has run out. */
void scan_registry_expire(struct scan_registry *registry);
