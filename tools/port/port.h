/* What the Thrift gateway and the status page share: where they listen, and who may connect. */
#pragma once

#include <sys/types.h>

#include "engine/store.h"

/* Who may do what in the mount. */
struct port_access {
    uid_t mounter;
    bool allow_other; /* without it the mounter alone has access, and the next three do not count */
    uid_t uid;
    gid_t gid;
    mode_t umask;
    bool is_public; /* an address beyond loopback may be used */
};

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
    struct port_access access;
    struct store *store;
    struct error_log *errors;
};

struct port {
    int fd; /* listening and non-blocking; the caller closes it */
    bool loopback;
    struct port_address address;
    struct port_access access;
};

struct peer {
    uid_t uid; /* beyond loopback it is unknown, and (uid_t)-1 */
    bool may_write;
};

MUST_CHECK int port_open(const struct port_options *options, struct port *port, struct error *err);

/* Finds who is at the other end of an accepted connection. EACCES if they may not even read. */
MUST_CHECK int port_admit(const struct port *port, int connection, struct peer *peer, struct error *err);
