/* Implements TLS on buffers; the caller does all the I/O. One thread may use a session at a time. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/store/cluster_options.h"

/* These are OpenSSL's own types. */
struct ssl_ctx_st;
struct ssl_st;

MUST_CHECK int tls_context_new(const struct cluster_options *options, struct ssl_ctx_st **out,
                               struct error *err);
void tls_context_free(struct ssl_ctx_st *context);

/* The server must prove that it is `host`. */
MUST_CHECK int tls_new(struct ssl_ctx_st *context, const char *host, struct ssl_st **out, struct error *err);
void tls_free(struct ssl_st *tls);

bool tls_is_ready(const struct ssl_st *tls);

/* tls_send and tls_receive add to `outbox` what must go to the server. tls_receive also runs the handshake,
 * starting with its first call. EPROTO means a failure that retrying will not fix. */
MUST_CHECK int tls_send(struct ssl_st *tls, struct slice plain, struct buffer *outbox, struct error *err);
MUST_CHECK int tls_receive(struct ssl_st *tls, struct slice received, struct buffer *plain,
                           struct buffer *outbox, struct error *err);
