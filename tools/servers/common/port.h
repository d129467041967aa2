/* What the Thrift gateway and the status page share: where they listen, and who may connect. */
#pragma once

#include <sys/types.h>

#include "engine/store/store.h"

struct port_address {
    const char *text; /* [HOST:]PORT as it was given; NULL for no port */
    char host[256];   /* without brackets */
    uint16_t number;
};

/* `out` borrows `text`. */
MUST_CHECK int port_address_parse(const char *text, struct port_address *out, struct error *err);

/* What a server is started with. `store` and `errors` must outlive it. */
struct port_options {
    struct port_address address;
    bool is_public; /* An address beyond loopback may be used. */
    struct store *store;
    struct error_log *errors;
};

struct port {
    int fd; /* listening and non-blocking; the caller closes it */
    bool loopback;
    struct port_address address;
    struct store *store;
};

/* Whoever is at the other end of a connection. */
struct peer {
    struct identity identity;
    gid_t *groups; /* The identity borrows these. */
};

MUST_CHECK int port_open(const struct port_options *options, struct port *port, struct error *err);

/* Finds who is at the other end of an accepted connection, and makes that the call's identity. EACCES if they
 * may not even read. Free the peer after a failure too. */
MUST_CHECK int port_admit(const struct port *port, int connection, struct peer *peer, struct call *call);
void peer_free(struct peer *peer);
