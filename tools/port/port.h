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

/* What a server is started with. `store` and `errors` must outlive it. */
struct port_options {
    const char *address; /* [HOST:]PORT */
    struct port_access access;
    struct store *store;
    struct error_log *errors;
};

struct port {
    int fd; /* listening and non-blocking; the caller closes it */
    bool loopback;
    char host[256]; /* as it was given, without brackets */
    struct port_access access;
};

struct peer {
    uid_t uid; /* beyond loopback it is unknown, and (uid_t)-1 */
    bool may_write;
};

MUST_CHECK int port_open(const struct port_options *options, struct port *port, struct error *err);

/* Finds who is at the other end of an accepted connection. EACCES if they may not even read. */
MUST_CHECK int port_admit(const struct port *port, int connection, struct peer *peer, struct error *err);
