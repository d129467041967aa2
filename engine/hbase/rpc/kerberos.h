/* SASL's GSSAPI mechanism (RFC 4752) as a transformation of bytes. One thread at a time for each session.
 * A failure to authenticate is ENOKEY. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/hbase/config/config.h"

struct kerberos;

/* Each session takes its credentials afresh, from the keytab or the user's ticket cache, so that a store
 * outlives its first ticket. `principal` is the server's, where _HOST stands for `host`. */
MUST_CHECK int kerberos_new(const struct config *config, const char *principal, const char *host,
                            struct kerberos **out, struct error *err);
void kerberos_free(struct kerberos *kerberos);

/* Adds the principal whose credentials a new session would take. */
MUST_CHECK int kerberos_user(const struct config *config, struct buffer *name, struct error *err);

/* Answers one challenge, of which the first is empty, by adding a frame to `out`. Returns 1 once that was the
 * last. */
MUST_CHECK int kerberos_step(struct kerberos *kerberos, struct slice challenge, struct buffer *out,
                             struct error *err);

/* Whether all that follows the handshake must pass through the two calls below. */
bool kerberos_wraps(const struct kerberos *kerberos);

/* Adds frames to `out`. */
MUST_CHECK int kerberos_wrap(struct kerberos *kerberos, struct slice plain, struct buffer *out,
                             struct error *err);

/* Takes the content of one frame. */
MUST_CHECK int kerberos_unwrap(struct kerberos *kerberos, struct slice token, struct buffer *plain,
                               struct error *err);
