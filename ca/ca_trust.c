#include "ca/ca_trust.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

bool ca_trust_read(struct ca_trust *trust, const struct strings *named, struct error *err)
{
    struct bundle users = {0};
    if (!bundle_add_users(&users, named, err)) {
        bundle_clear(&users);
        return false;
    }
    ca_trust_clear(trust);
    trust->unparsed[0] = bundle_take_text(&users);
    bundle_read_system(&trust->unparsed[1]);
    return trust->is_read = true;
}

static void parse_into(X509_STORE *store, struct buffer *pem)
{
    AUTO_BUFFER struct buffer der = {0};
    for (struct span rest = buffer_span(pem); bundle_next_der(&rest, &der); buffer_clear(&der)) {
        const unsigned char *bytes = (const unsigned char *)buffer_span(&der).data;
        X509 *certificate = d2i_X509_AUX(NULL, &bytes, (long)buffer_length(&der));
        if (certificate)
            X509_STORE_add_cert(store, certificate);
        X509_free(certificate);
    }
    buffer_clear(pem);
    ERR_clear_error();
}

/* An attempt can be made only once, so this makes a like one. */
static bool verify_again(X509_STORE_CTX *first, X509_STORE *store)
{
    X509_STORE_CTX *again = X509_STORE_CTX_new();
    bool is_ready =
        again &&
        X509_STORE_CTX_init(again, store, X509_STORE_CTX_get0_cert(first),
                            X509_STORE_CTX_get0_untrusted(first)) == 1 &&
        X509_VERIFY_PARAM_set1(X509_STORE_CTX_get0_param(again), X509_STORE_CTX_get0_param(first));
    bool is_valid = is_ready && X509_verify_cert(again) == 1;
    if (is_valid)
        X509_STORE_CTX_set0_verified_chain(first, X509_STORE_CTX_get1_chain(again));
    if (is_ready)
        X509_STORE_CTX_set_error(first, X509_STORE_CTX_get_error(again));
    X509_STORE_CTX_free(again);
    return is_valid;
}

/* The hashed folders, which need no parsing in advance, usually suffice. */
static int verify(X509_STORE_CTX *attempt, void *owner)
{
    struct ca_trust *trust = owner;
    bool is_valid = X509_verify_cert(attempt) == 1;
    for (size_t i = 0; !is_valid && trust->context && i < COUNT_OF(trust->unparsed); i++) {
        if (!buffer_length(&trust->unparsed[i]))
            continue;
        parse_into(SSL_CTX_get_cert_store(trust->context), &trust->unparsed[i]);
        is_valid = verify_again(attempt, SSL_CTX_get_cert_store(trust->context));
    }
    if (is_valid || !trust->context)
        return is_valid;
    char name[256] = "nobody";
    X509 *leaf = X509_STORE_CTX_get0_cert(attempt);
    X509_NAME_oneline(X509_get_issuer_name(leaf), name, sizeof name);
    SSL *ssl = X509_STORE_CTX_get_ex_data(attempt, SSL_get_ex_data_X509_STORE_CTX_idx());
    char **complaint = SSL_get_app_data(ssl);
    free(*complaint);
    *complaint = text_new("%s, issued by %s",
                          X509_verify_cert_error_string(X509_STORE_CTX_get_error(attempt)), name);
    return 0;
}

bool ca_trust_verify_session(struct ca_trust *trust, SSL *client)
{
    SSL_CTX *context = ca_trust_context(trust);
    STACK_OF(X509) *chain = SSL_get_peer_cert_chain(client);
    X509_STORE_CTX *attempt = context && sk_X509_num(chain) > 0 ? X509_STORE_CTX_new() : NULL;
    bool is_valid =
        attempt &&
        X509_STORE_CTX_init(attempt, SSL_CTX_get_cert_store(context), sk_X509_value(chain, 0),
                            chain) == 1 &&
        X509_STORE_CTX_set_default(attempt, "ssl_server") &&
        X509_VERIFY_PARAM_set1(X509_STORE_CTX_get0_param(attempt), SSL_get0_param(client)) &&
        X509_STORE_CTX_set_ex_data(attempt, SSL_get_ex_data_X509_STORE_CTX_idx(), client);
    if (is_valid) {
        X509_VERIFY_PARAM_set_auth_level(X509_STORE_CTX_get0_param(attempt),
                                         SSL_get_security_level(client));
        is_valid = verify(attempt, trust);
    }
    X509_STORE_CTX_free(attempt);
    return is_valid;
}

SSL_CTX *ca_trust_context(struct ca_trust *trust)
{
    if (trust->context)
        return trust->context;
    const char *folders = getenv(X509_get_default_cert_dir_env());
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) ||
        SSL_CTX_load_verify_dir(context, X509_get_default_cert_dir()) != 1 ||
        (folders && *folders && SSL_CTX_load_verify_dir(context, folders) != 1)) {
        SSL_CTX_free(context);
        return NULL;
    }
    /* Companies often hand out only the intermediate that their proxy signs with. */
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_cert_verify_callback(context, verify, trust);
    return trust->context = context;
}

void ca_trust_clear(struct ca_trust *trust)
{
    for (size_t i = 0; i < COUNT_OF(trust->unparsed); i++)
        buffer_clear(&trust->unparsed[i]);
    if (trust->context)
        SSL_CTX_free(trust->context);
    trust->context = NULL;
}
