#include "engine/hbase/rpc/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#define RECORD_BYTES (16 * KIB)

static int failure(const char *subject, struct error *err)
{
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    ERR_clear_error();
    return error_set(err, -EPROTO, "%s: %s", subject, reason ? reason : "TLS failed");
}

static int load_files(SSL_CTX *context, const struct cluster_options *options, struct error *err)
{
    if ((options->ca ? SSL_CTX_load_verify_locations(context, options->ca, NULL)
                     : SSL_CTX_set_default_verify_paths(context)) != 1)
        return failure("ca= needs certificates in PEM", err);
    if (!options->cert)
        return options->key ? error_set(err, -EINVAL, "key= needs cert=") : 0;
    if (SSL_CTX_use_certificate_chain_file(context, options->cert) != 1)
        return failure("cert= needs a certificate in PEM", err);
    /* An empty passphrase keeps OpenSSL from asking for one on the terminal. */
    SSL_CTX_set_default_passwd_cb_userdata(context, "");
    if (SSL_CTX_use_PrivateKey_file(context, options->key ? options->key : options->cert, SSL_FILETYPE_PEM) !=
        1)
        return failure("key= needs the certificate's key in PEM, without a passphrase", err);
    return 0;
}

int tls_context_new(const struct cluster_options *options, SSL_CTX **out, struct error *err)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    if (!context)
        return failure("tls", err);
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    const int rc = load_files(context, options, err);
    if (rc < 0)
        SSL_CTX_free(context);
    else
        *out = context;
    return rc;
}

void tls_context_free(SSL_CTX *context)
{
    SSL_CTX_free(context);
}

int tls_new(SSL_CTX *context, const char *host, SSL **out, struct error *err)
{
    SSL *tls = SSL_new(context);
    if (!tls)
        return error_no_memory(err);
    SSL_set_bio(tls, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    if (!SSL_get_rbio(tls) || !SSL_get_wbio(tls) || SSL_set1_host(tls, host) != 1) {
        SSL_free(tls);
        return error_no_memory(err);
    }
    SSL_set_connect_state(tls);
    *out = tls;
    return 0;
}

void tls_free(SSL *tls)
{
    SSL_free(tls);
}

bool tls_is_ready(const SSL *tls)
{
    return SSL_is_init_finished(tls);
}

static int drain(SSL *tls, struct buffer *outbox, struct error *err)
{
    BIO *pending = SSL_get_wbio(tls);
    const size_t len = BIO_ctrl_pending(pending);
    void *room = buffer_push(outbox, len);
    size_t taken;
    if (room && len > 0)
        BIO_read_ex(pending, room, len, &taken);
    return buffer_check(outbox, err);
}

int tls_send(SSL *tls, struct slice plain, struct buffer *outbox, struct error *err)
{
    size_t written;
    ERR_clear_error();
    if (plain.len > 0 && SSL_write_ex(tls, plain.data, plain.len, &written) != 1)
        return failure("tls", err);
    return drain(tls, outbox, err);
}

static int read_failure(SSL *tls, struct error *err)
{
    const long verification = SSL_get_verify_result(tls);
    if (verification == X509_V_OK)
        return failure("TLS failed (does the cluster use it, and does it want cert= and key=?)", err);
    ERR_clear_error();
    return error_set(err, -EPROTO, "its certificate is not trusted: %s; see the option ca=",
                     X509_verify_cert_error_string(verification));
}

int tls_receive(SSL *tls, struct slice received, struct buffer *plain, struct buffer *outbox,
                struct error *err)
{
    size_t len;
    ERR_clear_error();
    if (received.len > 0 && BIO_write_ex(SSL_get_rbio(tls), received.data, received.len, &len) != 1)
        return error_no_memory(err);
    for (;;) {
        uint8_t *room = buffer_reserve(plain, RECORD_BYTES);
        if (!room)
            return error_no_memory(err);
        if (SSL_read_ex(tls, room, RECORD_BYTES, &len) != 1)
            break;
        plain->len += len;
    }
    const int state = SSL_get_error(tls, 0);
    if (state != SSL_ERROR_WANT_READ && state != SSL_ERROR_ZERO_RETURN)
        return read_failure(tls, err);
    return drain(tls, outbox, err);
}
