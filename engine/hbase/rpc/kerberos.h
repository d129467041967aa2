/* Implements SASL's GSSAPI mechanism (RFC 4752) on buffers; the caller does all the I/O. One thread may use a
 * session at a time. A failure to authenticate is ENOKEY. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/hbase/config/config.h"

struct kerberos;

/* Each session takes its credentials afresh, from the keytab or the user's ticket cache, so that a store
 * outlives its first ticket. `principal` is the server's, where _HOST stands for `host`. */
MUST_CHECK int kerberos_new(const struct cluster_config *config, const char *principal, const char *host,
                            struct kerberos **out, struct error *err);
void kerberos_free(struct kerberos *kerberos);

/* Appends to `name` the principal whose credentials a new session would use. */
MUST_CHECK int kerberos_user(const struct cluster_config *config, struct buffer *name, struct error *err);

/* Answers a challenge (empty at first) by adding a frame to `out`. Returns 1 when the handshake is done. */
MUST_CHECK int kerberos_step(struct kerberos *kerberos, struct slice challenge, struct buffer *out,
                             struct error *err);

/* Returns true if all bytes after the handshake must pass through kerberos_wrap and kerberos_unwrap. */
bool kerberos_wraps(const struct kerberos *kerberos);

/* Signs or encrypts the bytes, and adds them to `out` as frames. */
MUST_CHECK int kerberos_wrap(struct kerberos *kerberos, struct slice plain, struct buffer *out,
                             struct error *err);

/* Verifies or decrypts the content of one frame, and adds it to `plain`. */
MUST_CHECK int kerberos_unwrap(struct kerberos *kerberos, struct slice token, struct buffer *plain,
                               struct error *err);
