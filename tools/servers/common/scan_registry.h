/* The open scanners by id. As in HBase an id works on any connection, but here only for the user who opened
 * it. A scanner holds on to the files of its moment, so those that clients forget must end by themselves.
 * Any thread may call. */
#pragma once

#include "engine/scan/scanner.h"
#include "tools/servers/common/client.h"

#define SCANS_MAX 4096
#define SCANS_PER_CLIENT_MAX 256
#define SCAN_LEASE_SECONDS 3600
#define ORPHAN_LEASE_SECONDS 60 /* once the connection that used it last is gone */

struct open_scan {
    struct filter *filter;
    struct scanner *scanner; /* NULL once it has ended */
    bool failed;
    bool sorted;
    size_t cells_per_result;
    struct rows batch;
    size_t row; /* the next cell to send, in `batch` */
    size_t cell;
};

void open_scan_end(struct open_scan *scan);

struct scan_registry;

struct scan_registry *scan_registry_new(void);
void scan_registry_free(struct scan_registry *registry);

/* Takes the scan over and returns its id, or else ends it. At a limit, the scanner of this client (or of one
 * that is gone) that has been unused for longest makes room. */
MUST_CHECK int32_t scan_registry_add(struct client *client, struct open_scan *scan);

/* Lends a scan to one caller at a time, who gives it back with `keep` to say whether its id stays valid.
 * NULL if it cannot be had, with the cause in the client's call. */
struct open_scan *scan_registry_borrow(struct client *client, int32_t id);
void scan_registry_return(struct client *client, struct open_scan *scan, bool keep);

void scan_registry_forget_client(const struct client *client);

/* Ends those whose lease has run out. */
void scan_registry_expire(struct scan_registry *registry);
