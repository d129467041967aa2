/* TCP carries no credentials, but on loopback the other end is a socket of this kernel, which tells its owner
 * through sock_diag(7). */
#include <grp.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/port/port.h"

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static void describe_end(const union address *address, __be16 *port, __be32 host[4])
{
    if (address->any.sa_family == AF_INET) {
        *port = address->v4.sin_port;
        host[0] = address->v4.sin_addr.s_addr;
    } else {
        *port = address->v6.sin6_port;
        memcpy(host, &address->v6.sin6_addr, sizeof address->v6.sin6_addr);
    }
}

/* These two return 0 or a negative errno. */

static int describe_far_socket(int connection, struct inet_diag_req_v2 *request)
{
    union address near = {0};
    union address far = {0};
    socklen_t near_len = sizeof near;
    socklen_t far_len = sizeof far;
    if (getsockname(connection, &near.any, &near_len) < 0 || getpeername(connection, &far.any, &far_len) < 0)
        return -errno;

    *request = (struct inet_diag_req_v2){
        .sdiag_family = (uint8_t)far.any.sa_family,
        .sdiag_protocol = IPPROTO_TCP,
        .id.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE},
    };
    describe_end(&far, &request->id.idiag_sport, request->id.idiag_src);
    describe_end(&near, &request->id.idiag_dport, request->id.idiag_dst);
    return 0;
}

static int find_owner(int connection, uid_t *uid)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 request;
    } question = {.header = {sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0}};
    struct {
        struct nlmsghdr header;
        union {
            struct inet_diag_msg socket;
            struct nlmsgerr failure;
        };
    } answer = {0};

    int rc = describe_far_socket(connection, &question.request);
    if (rc < 0)
        return rc;
    const int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return -errno;
    if (send(kernel, &question, sizeof question, 0) < 0 || recv(kernel, &answer, sizeof answer, 0) < 0)
        rc = -errno;
    close(kernel);
    if (rc < 0)
        return rc;
    if (answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
        return answer.failure.error < 0 ? answer.failure.error : -EPROTO;

    /* A socket that its process has closed has no inode and shows as root's, and for one that is gone the
     * kernel answers with any listener on its port. Neither may lend its rights. */
    if (answer.socket.idiag_inode == 0 || answer.socket.id.idiag_dport != question.request.id.idiag_dport)
        return -ENOTCONN;
    *uid = answer.socket.idiag_uid;
    return 0;
}

/* By the user database, since a socket keeps no groups. */
static int is_member(uid_t uid, gid_t gid, bool *member, struct error *err)
{
    char strings[16 * KIB];
    struct passwd entry;
    struct passwd *user;
    *member = false;
    const int failure = getpwuid_r(uid, &entry, strings, sizeof strings, &user);
    if (failure != 0)
        return error_system(err, -failure, "cannot look up the user %u", uid);
    if (!user)
        return 0;

    int count = NGROUPS_MAX;
    gid_t *groups = malloc(NGROUPS_MAX * sizeof *groups);
    if (!groups)
        return error_no_memory(err);
    count = getgrouplist(user->pw_name, user->pw_gid, groups, &count);
    for (int i = 0; i < count; i++)
        *member |= groups[i] == gid;
    free(groups);
    return 0;
}

/* The bits of the mount's mode that apply to a user, in the place of S_IRWXO. */
static int find_mode(const struct port_access *access, uid_t uid, mode_t *mode, struct error *err)
{
    const mode_t shown = ACCESSPERMS & ~access->umask;
    if (!access->allow_other) {
        *mode = uid == access->mounter ? S_IRWXO : 0;
    } else if (uid == 0) {
        *mode = S_IRWXO;
    } else if (uid == access->uid) {
        *mode = shown >> 6;
    } else {
        bool member;
        const int rc = is_member(uid, access->gid, &member, err);
        if (rc < 0)
            return rc;
        *mode = member ? shown >> 3 : shown;
    }
    return 0;
}

int port_admit(const struct port *port, int connection, struct peer *peer, struct error *err)
{
    *peer = (struct peer){.uid = (uid_t)-1, .may_write = !port->loopback};
    if (!port->loopback)
        return 0;

    int rc = find_owner(connection, &peer->uid);
    if (rc < 0)
        return error_system(err, rc, "cannot tell which user has connected");
    mode_t mode = 0;
    rc = find_mode(&port->access, peer->uid, &mode, err);
    if (rc < 0)
        return rc;
    if (!(mode & S_IROTH) || !(mode & S_IXOTH))
        return error_set(err, -EACCES, "the user %u has no access to this mount", peer->uid);
    peer->may_write = mode & S_IWOTH;
    return 0;
}
