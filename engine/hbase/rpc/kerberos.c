#include "engine/hbase/rpc/kerberos.h"

#include <ctype.h>
#include <gssapi/gssapi_ext.h>
#include <gssapi/gssapi_krb5.h>
#include <stdlib.h>

#include "engine/hbase_protocol/wire.h"

#define OFFER_BYTES 4              /* An offer has a byte of protection bits, and 3 for the longest token. */
#define PLAIN_BYTES_MAX (60 * KIB) /* Small enough to fit Java's 64 KiB SASL buffer once wrapped. */

struct kerberos {
    gss_cred_id_t credentials;
    gss_name_t server;
    gss_ctx_id_t context;
    bool established;
    unsigned accepted; /* We accept these levels of enum sasl_protection. */
    enum sasl_protection protection;
};

static gss_buffer_desc token_of(struct slice bytes)
{
    return (gss_buffer_desc){bytes.len, (void *)bytes.data};
}

static struct slice slice_of_token(gss_buffer_desc token)
{
    return slice_at(token.value, token.length);
}

static void release(gss_buffer_desc *token)
{
    OM_uint32 minor;
    gss_release_buffer(&minor, token);
}

static int failure(OM_uint32 major, OM_uint32 minor, const char *advice, struct error *err)
{
    OM_uint32 ignored;
    OM_uint32 more = 0;
    gss_buffer_desc text = GSS_C_EMPTY_BUFFER;
    gss_display_status(&ignored, minor ? minor : major, minor ? GSS_C_MECH_CODE : GSS_C_GSS_CODE,
                       GSS_C_NO_OID, &more, &text);
    error_describe(err, -ENOKEY, REASON_NONE, "Kerberos: %.*s%s", (int)text.length, (const char *)text.value,
                   advice);
    release(&text);
    return -ENOKEY;
}

static int import_name(struct slice principal, gss_name_t *name, struct error *err)
{
    OM_uint32 minor;
    gss_buffer_desc text = token_of(principal);
    const OM_uint32 major = gss_import_name(&minor, &text, GSS_KRB5_NT_PRINCIPAL_NAME, name);
    return GSS_ERROR(major) ? failure(major, minor, "", err) : 0;
}

static int name_server(struct kerberos *kerberos, const char *principal, const char *host, struct error *err)
{
    struct buffer name = {0};
    const char *placeholder = strstr(principal, "_HOST");
    buffer_add(&name,
               placeholder ? slice_at(principal, (size_t)(placeholder - principal)) : slice_of(principal));
    if (placeholder) {
        for (const char *letter = host; *letter; letter++)
            buffer_add_byte(&name, (uint8_t)tolower((unsigned char)*letter));
        buffer_add_text(&name, placeholder + strlen("_HOST"));
    }
    int rc = buffer_check(&name, err);
    if (rc == 0)
        rc = import_name(buffer_slice(&name), &kerberos->server, err);
    buffer_free(&name);
    return rc;
}

static int acquire(struct kerberos *kerberos, const struct cluster_options *options, struct error *err)
{
    gss_name_t user = GSS_C_NO_NAME;
    const int rc = options->principal ? import_name(slice_of(options->principal), &user, err) : 0;
    if (rc < 0)
        return rc;
    /* With a keytab, use a ticket cache in memory, so that the user's own cache is left alone. */
    struct buffer cache = {0};
    buffer_printf(&cache, "MEMORY:cellfs:%s:%s", options->keytab ? options->keytab : "",
                  options->principal ? options->principal : "");
    gss_key_value_element_desc sources[] = {{"client_keytab", options->keytab},
                                            {"ccache", buffer_text(&cache)}};
    const gss_key_value_set_desc from_keytab = {COUNT_OF(sources), sources};
    OM_uint32 minor;
    OM_uint32 ignored;
    const OM_uint32 major =
        gss_acquire_cred_from(&minor, user, GSS_C_INDEFINITE, gss_mech_set_krb5, GSS_C_INITIATE,
                              options->keytab ? &from_keytab : NULL, &kerberos->credentials, NULL, NULL);
    gss_release_name(&ignored, &user);
    buffer_free(&cache);
    return GSS_ERROR(major) ? failure(major, minor, "; run kinit, or give keytab= and principal=", err) : 0;
}

int kerberos_new(const struct cluster_config *config, const char *principal, const char *host,
                 struct kerberos **out, struct error *err)
{
    struct kerberos *kerberos = calloc(1, sizeof *kerberos);
    if (!kerberos)
        return error_no_memory(err);
    kerberos->accepted = config->protections;
    int rc = name_server(kerberos, principal, host, err);
    if (rc == 0)
        rc = acquire(kerberos, &config->options, err);
    if (rc < 0)
        kerberos_free(kerberos);
    else
        *out = kerberos;
    return rc;
}

int kerberos_user(const struct cluster_config *config, struct buffer *name, struct error *err)
{
    struct kerberos kerberos = {0};
    const int rc = acquire(&kerberos, &config->options, err);
    if (rc < 0)
        return rc;
    OM_uint32 minor;
    OM_uint32 ignored;
    gss_name_t user = GSS_C_NO_NAME;
    gss_buffer_desc text = GSS_C_EMPTY_BUFFER;
    OM_uint32 major = gss_inquire_cred(&minor, kerberos.credentials, &user, NULL, NULL, NULL);
    if (!GSS_ERROR(major))
        major = gss_display_name(&minor, user, &text, NULL);
    buffer_add(name, slice_of_token(text));
    release(&text);
    gss_release_name(&ignored, &user);
    gss_release_cred(&ignored, &kerberos.credentials);
    return GSS_ERROR(major) ? failure(major, minor, "", err) : 0;
}

void kerberos_free(struct kerberos *kerberos)
{
    OM_uint32 minor;
    if (!kerberos)
        return;
    gss_delete_sec_context(&minor, &kerberos->context, GSS_C_NO_BUFFER);
    gss_release_name(&minor, &kerberos->server);
    gss_release_cred(&minor, &kerberos->credentials);
    free(kerberos);
}

static int establish(struct kerberos *kerberos, struct slice challenge, struct buffer *out, struct error *err)
{
    OM_uint32 minor;
    gss_buffer_desc input = token_of(challenge);
    gss_buffer_desc output = GSS_C_EMPTY_BUFFER;
    const OM_uint32 major = gss_init_sec_context(
        &minor, kerberos->credentials, &kerberos->context, kerberos->server, gss_mech_krb5,
        GSS_C_MUTUAL_FLAG | GSS_C_SEQUENCE_FLAG | GSS_C_INTEG_FLAG | GSS_C_CONF_FLAG, 0,
        GSS_C_NO_CHANNEL_BINDINGS, &input, NULL, &output, NULL, NULL);
    wire_add_framed(out, slice_of_token(output));
    release(&output);
    kerberos->established = major == GSS_S_COMPLETE;
    if (GSS_ERROR(major))
        return failure(major, minor, "; see kinit and the options keytab= and server_principal=", err);
    return buffer_check(out, err);
}

static int agree_on_protection(struct kerberos *kerberos, struct slice challenge, struct buffer *out,
                               struct error *err)
{
    struct buffer offer = {0};
    int rc = kerberos_unwrap(kerberos, challenge, &offer, err);
    const unsigned shared = rc == 0 && offer.len == OFFER_BYTES ? offer.data[0] & kerberos->accepted : 0;
    buffer_free(&offer);
    if (rc < 0)
        return rc;
    if (shared == 0)
        return error_set(err, -ENOKEY,
                         "Kerberos: the server offers none of the levels in hbase.rpc.protection");
    const enum sasl_protection strongest = shared & PROTECTION_PRIVACY     ? PROTECTION_PRIVACY
                                           : shared & PROTECTION_INTEGRITY ? PROTECTION_INTEGRITY
                                                                           : PROTECTION_AUTHENTICATION;
    uint8_t choice[OFFER_BYTES] = {(uint8_t)strongest};
    wire_put_number(choice + 1, strongest == PROTECTION_AUTHENTICATION ? 0 : 0xFFFFFF, OFFER_BYTES - 1);
    rc = kerberos_wrap(kerberos, slice_at(choice, sizeof choice), out, err);
    kerberos->protection = strongest;
    return rc < 0 ? rc : 1;
}

int kerberos_step(struct kerberos *kerberos, struct slice challenge, struct buffer *out, struct error *err)
{
    return kerberos->established ? agree_on_protection(kerberos, challenge, out, err)
                                 : establish(kerberos, challenge, out, err);
}

bool kerberos_wraps(const struct kerberos *kerberos)
{
    return kerberos->protection > PROTECTION_AUTHENTICATION;
}

int kerberos_wrap(struct kerberos *kerberos, struct slice plain, struct buffer *out, struct error *err)
{
    while (plain.len > 0) {
        OM_uint32 minor;
        gss_buffer_desc input = token_of(slice_head(plain, PLAIN_BYTES_MAX));
        gss_buffer_desc output = GSS_C_EMPTY_BUFFER;
        const OM_uint32 major =
            gss_wrap(&minor, kerberos->context, kerberos->protection == PROTECTION_PRIVACY, GSS_C_QOP_DEFAULT,
                     &input, NULL, &output);
        if (GSS_ERROR(major))
            return failure(major, minor, "", err);
        wire_add_framed(out, slice_of_token(output));
        release(&output);
        plain = slice_tail(plain, input.length);
    }
    return buffer_check(out, err);
}

int kerberos_unwrap(struct kerberos *kerberos, struct slice token, struct buffer *plain, struct error *err)
{
    OM_uint32 minor;
    int sealed = 0;
    gss_buffer_desc input = token_of(token);
    gss_buffer_desc output = GSS_C_EMPTY_BUFFER;
    /* Treat any status but GSS_S_COMPLETE, such as a token out of order, as tampering. */
    const OM_uint32 major = gss_unwrap(&minor, kerberos->context, &input, &output, &sealed, NULL);
    int rc = major == GSS_S_COMPLETE ? 0 : failure(major, minor, "", err);
    if (rc == 0 && kerberos->protection == PROTECTION_PRIVACY && !sealed)
        rc = error_set(err, -ENOKEY, "Kerberos: the server sent a reply that is not encrypted");
    if (rc == 0)
        buffer_add(plain, slice_of_token(output));
    release(&output);
    return rc < 0 ? rc : buffer_check(plain, err);
}
