#include "ca/authority.h"

#include "base/system.h"
#include "ca/certificate.h"
#include "ca/errors.h"
#include "ca/run_ca.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_LEAVES = 256
};

struct leaf {
    char *name;
    X509 *certificate;
    uint64_t number; /* no other leaf has had it */
    time_t stale_at;
    uint64_t last_use;
};

struct authority {
    STACK_OF(X509) * chain; /* the signer first */
    EVP_PKEY *key;
    struct buffer anchor;
    bool is_for_run;

    /* Made when the first connection needs them. All leaves share one key. */
    SSL_CTX *context;
    EVP_PKEY *leaf_key;
    struct leaf leaves[MOST_LEAVES];
    uint64_t uses;
};

static X509 *signer_of(const struct authority *authority)
{
    return sk_X509_value(authority->chain, 0);
}

static X509 *anchor_of(const struct authority *authority)
{
    return sk_X509_value(authority->chain, sk_X509_num(authority->chain) - 1);
}

static struct authority *new_authority(void)
{
    struct authority *authority = calloc(1, sizeof *authority);
    if (authority && (authority->chain = sk_X509_new_null()))
        return authority;
    free(authority);
    return NULL;
}

static bool adopt(struct authority *authority, X509 *certificate)
{
    if (certificate && sk_X509_push(authority->chain, certificate) > 0)
        return true;
    X509_free(certificate);
    return false;
}

/* Clients find an issuer by its name, so no two CAs may share one. */
struct authority *authority_generate(const char *purpose, int days, struct error *err)
{
    uint8_t random[4];
    char id[2 * sizeof random + 1];
    char name[64];
    struct authority *authority = getentropy(random, sizeof random) < 0 ? NULL : new_authority();
    if (authority) {
        text_hex(id, random, sizeof random);
        text_format(name, sizeof name, "sandy-net %s %s", purpose, id);
        if ((authority->key = certificate_new_key()) &&
            adopt(authority, certificate_new_ca(authority->key, name, days)))
            return authority;
    }
    error_set(err, "cannot make a CA: %s", openssl_take_error());
    authority_free(authority);
    return NULL;
}

static bool encode_anchor(struct authority *authority)
{
    unsigned char *der = NULL;
    int length = i2d_X509(anchor_of(authority), &der);
    if (length > 0)
        buffer_add(&authority->anchor, der, (size_t)length);
    OPENSSL_free(der);
    return length > 0 && !authority->anchor.failed;
}

/*
 * OpenSSL's default generator sets up every cipher first. This one is as strong, and needs only the
 * digests. A configuration that names a generator is read later, and wins.
 */
static void prefer_hash_generator(void)
{
    if (!RAND_set_DRBG_type(NULL, "HASH-DRBG", NULL, NULL, "SHA256"))
        ERR_clear_error();
}

struct authority *authority_for_run(struct error *err)
{
    prefer_hash_generator();
    struct authority *authority = authority_generate(RUN_CA_PURPOSE, RUN_CA_DAYS, err);
    if (!authority)
        return NULL;
    authority->is_for_run = true;
    if (run_ca_fix_length(signer_of(authority), authority->key) && encode_anchor(authority))
        return authority;
    error_set(err, "cannot make a CA: %s", openssl_take_error());
    authority_free(authority);
    return NULL;
}

bool authority_is_for_run(const struct authority *authority)
{
    return authority->is_for_run;
}

struct span authority_anchor(const struct authority *authority)
{
    return buffer_span(&authority->anchor);
}

static int give_no_passphrase(char *out, int size, int is_writing, void *was_asked)
{
    (void)is_writing;
    memset(out, 0, (size_t)size);
    *(bool *)was_asked = true;
    return -1;
}

static bool read_pem(struct authority *authority, struct authority_source source, struct error *err)
{
    bool was_asked = false;
    BIO *in = BIO_new_mem_buf(source.certificates.data, (int)source.certificates.length);
    while (in && adopt(authority, PEM_read_bio_X509(in, NULL, give_no_passphrase, &was_asked)))
        continue;
    BIO_free(in);
    if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE || !signer_of(authority))
        return fail(err, "%s is not a list of certificates in PEM", source.certificates_name);
    in = BIO_new_mem_buf(source.key.data, (int)source.key.length);
    authority->key = in ? PEM_read_bio_PrivateKey(in, NULL, give_no_passphrase, &was_asked) : NULL;
    BIO_free(in);
    ERR_clear_error();
    if (was_asked)
        return fail(err, "%s is encrypted; `openssl pkey` can write it without its passphrase",
                    source.key_name);
    return authority->key || fail(err, "%s holds no private key in PEM", source.key_name);
}

/* NULL, or what is wrong with the chain up to its last certificate. */
static const char *chain_problem(const struct authority *authority)
{
    X509_STORE *store = X509_STORE_new();
    X509_STORE_CTX *attempt = X509_STORE_CTX_new();
    const char *problem = "out of memory";
    if (store && attempt && X509_STORE_add_cert(store, anchor_of(authority)) &&
        X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN) &&
        X509_STORE_CTX_init(attempt, store, signer_of(authority), authority->chain))
        problem = X509_verify_cert(attempt) == 1
                      ? NULL
                      : X509_verify_cert_error_string(X509_STORE_CTX_get_error(attempt));
    X509_STORE_CTX_free(attempt);
    X509_STORE_free(store);
    return problem;
}

static bool check(const struct authority *authority, struct authority_source source,
                  struct error *err)
{
    const char *name = source.certificates_name;
    if (X509_check_ca(signer_of(authority)) != 1)
        return fail(err, "%s is not a CA: its first certificate may not sign others", name);
    if (X509_check_private_key(signer_of(authority), authority->key) != 1)
        return fail(err, "the key in %s does not match the first certificate in %s",
                    source.key_name, name);
    const char *problem = chain_problem(authority);
    return !problem || fail(err, "%s cannot be used as the CA: %s", name, problem);
}

struct authority *authority_parse(struct authority_source source, struct error *err)
{
    errno = 0;
    struct authority *authority = new_authority();
    if (authority && read_pem(authority, source, err) && check(authority, source, err) &&
        (encode_anchor(authority) || fail_memory(err)))
        return authority;
    /* To OpenSSL's callers, a failed allocation looks like a fault in the certificate. */
    if (!authority || errno == ENOMEM)
        error_set(err, "out of memory");
    authority_free(authority);
    return NULL;
}

struct authority_facts authority_describe(const struct authority *authority)
{
    struct authority_facts facts = {0};
    const X509 *signer = signer_of(authority);
    struct tm end;
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned length;
    X509_NAME_oneline(X509_get_subject_name(signer), facts.subject, sizeof facts.subject);
    if (ASN1_TIME_to_tm(X509_get0_notAfter(signer), &end))
        strftime(facts.expires, sizeof facts.expires, "%Y-%m-%dT%H:%M:%SZ", &end);
    if (X509_digest(signer, EVP_sha256(), digest, &length))
        text_hex(facts.fingerprint, digest, length);
    return facts;
}

static void write_pem(X509 *certificate, EVP_PKEY *key, struct buffer *out)
{
    BIO *pem = BIO_new(BIO_s_mem());
    char *text;
    if (pem && (key ? PEM_write_bio_PrivateKey(pem, key, NULL, NULL, 0, NULL, NULL)
                    : PEM_write_bio_X509(pem, certificate))) {
        long length = BIO_get_mem_data(pem, &text);
        buffer_add(out, text, (size_t)length);
    } else {
        out->failed = true;
    }
    BIO_free(pem);
}

void authority_write_certificates(const struct authority *authority, struct buffer *out)
{
    for (int i = 0; i < sk_X509_num(authority->chain); i++)
        write_pem(sk_X509_value(authority->chain, i), NULL, out);
}

void authority_write_key(const struct authority *authority, struct buffer *out)
{
    write_pem(NULL, authority->key, out);
}

void authority_choose_protocol(SSL *server, const char *protocol)
{
    SSL_set_app_data(server, protocol);
}

static int choose_protocol(SSL *ssl, const unsigned char **chosen, unsigned char *length,
                           const unsigned char *offered, unsigned offered_length, void *unused)
{
    (void)unused, (void)offered, (void)offered_length;
    const char *protocol = SSL_get_app_data(ssl);
    if (!protocol || !*protocol)
        return SSL_TLSEXT_ERR_NOACK;
    *chosen = (const unsigned char *)protocol;
    *length = (unsigned char)strlen(protocol);
    return SSL_TLSEXT_ERR_OK;
}

/* See certificate_new_ca. */
static bool decode_signer(struct authority *authority)
{
    X509 *copy = X509_dup(signer_of(authority));
    if (!copy)
        return false;
    X509_free(signer_of(authority));
    return sk_X509_set(authority->chain, 0, copy);
}

static SSL_CTX *new_context(struct authority *authority)
{
    SSL_CTX *context = decode_signer(authority) ? SSL_CTX_new(TLS_server_method()) : NULL;
    bool is_ready = context && SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) &&
                    SSL_CTX_set_num_tickets(context, 0);
    for (int i = 0; is_ready && i < sk_X509_num(authority->chain); i++) {
        X509 *link = sk_X509_value(authority->chain, i);
        if (X509_self_signed(link, 0) != 1)
            is_ready = X509_up_ref(link) && SSL_CTX_add_extra_chain_cert(context, link);
    }
    if (!is_ready) {
        SSL_CTX_free(context);
        return NULL;
    }
    SSL_CTX_set_mode(context, SSL_MODE_NO_AUTO_CHAIN);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_alpn_select_cb(context, choose_protocol, NULL);
    return context;
}

static void forget(struct leaf *leaf)
{
    free(leaf->name);
    X509_free(leaf->certificate);
    *leaf = (struct leaf){0};
}

/* The leaf of that name, or else the place of the one that has been unused the longest. */
static struct leaf *place_for(struct authority *authority, const char *name)
{
    struct leaf *oldest = authority->leaves;
    for (struct leaf *leaf = oldest; leaf < authority->leaves + MOST_LEAVES; leaf++) {
        if (leaf->name && !strcmp(leaf->name, name))
            return leaf;
        oldest = leaf->last_use < oldest->last_use ? leaf : oldest;
    }
    forget(oldest);
    return oldest;
}

static const struct leaf *leaf_for(struct authority *authority, const char *name)
{
    struct leaf *leaf = place_for(authority, name);
    if (!leaf->certificate || time(NULL) >= leaf->stale_at ||
        ASN1_TIME_cmp_time_t(X509_get0_notAfter(leaf->certificate), time(NULL)) <= 0) {
        forget(leaf);
        leaf->name = strdup(name);
        leaf->certificate = certificate_new_leaf(
            authority->leaf_key, name, (struct signer){signer_of(authority), authority->key});
        leaf->stale_at = time(NULL) + LEAF_LIFE_SECONDS / 2;
        leaf->number = authority->uses;
    }
    leaf->last_use = ++authority->uses;
    return leaf->certificate ? leaf : NULL;
}

SSL *authority_new_server(struct authority *authority, const char *name)
{
    if ((!authority->context && !(authority->context = new_context(authority))) ||
        (!authority->leaf_key && !(authority->leaf_key = certificate_new_key())))
        return NULL;
    const struct leaf *leaf = leaf_for(authority, name);
    SSL *ssl = leaf ? SSL_new(authority->context) : NULL;
    /* A client can resume a session only with the leaf that it has seen. */
    if (ssl &&
        SSL_set_session_id_context(ssl, (const unsigned char *)&leaf->number,
                                   sizeof leaf->number) &&
        SSL_use_certificate(ssl, leaf->certificate) == 1 &&
        SSL_use_PrivateKey(ssl, authority->leaf_key) == 1)
        return ssl;
    SSL_free(ssl);
    return NULL;
}

void authority_free(struct authority *authority)
{
    if (!authority)
        return;
    for (size_t i = 0; i < MOST_LEAVES; i++)
        forget(&authority->leaves[i]);
    SSL_CTX_free(authority->context);
    EVP_PKEY_free(authority->leaf_key);
    EVP_PKEY_free(authority->key);
    sk_X509_pop_free(authority->chain, X509_free);
    buffer_clear(&authority->anchor);
    free(authority);
}
