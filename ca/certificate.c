#include "ca/certificate.h"

#include <openssl/rand.h>
#include <openssl/x509v3.h>
#include <string.h>

enum {
    CLOCK_SLACK_SECONDS = 3600,
    LONGEST_COMMON_NAME = 64,
};

struct extension {
    int id;
    const char *value;
};

EVP_PKEY *certificate_new_key(void)
{
    return EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
}

static bool add_name_part(X509_NAME *subject, int id, const char *text)
{
    return X509_NAME_add_entry_by_NID(subject, id, MBSTRING_UTF8, (const unsigned char *)text, -1,
                                      -1, 0);
}

static bool set_subject(X509 *certificate, const char *name)
{
    X509_NAME *subject = X509_NAME_new();
    bool is_set =
        subject && add_name_part(subject, NID_organizationName, "sandy-net") &&
        (strlen(name) > LONGEST_COMMON_NAME || add_name_part(subject, NID_commonName, name)) &&
        X509_set_subject_name(certificate, subject);
    X509_NAME_free(subject);
    return is_set;
}

static bool describe(X509 *certificate, const char *name, long seconds)
{
    uint64_t serial;
    return RAND_bytes((unsigned char *)&serial, sizeof serial) == 1 &&
           X509_set_version(certificate, X509_VERSION_3) &&
           ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial | 1ULL << 63) &&
           X509_gmtime_adj(X509_getm_notBefore(certificate), -CLOCK_SLACK_SECONDS) &&
           X509_gmtime_adj(X509_getm_notAfter(certificate), seconds) &&
           set_subject(certificate, name);
}

/* X509_set_pubkey would set up all of OpenSSL's encoders and decoders, which slows a launch. */
static bool set_encoded_key(X509 *certificate, EVP_PKEY *key)
{
    unsigned char *point = NULL;
    size_t length = EVP_PKEY_get1_encoded_public_key(key, &point);
    X509_PUBKEY *field = (X509_PUBKEY *)X509_get_X509_PUBKEY(certificate); /* const in OpenSSL 4 */
    if (length &&
        X509_PUBKEY_set0_param(field, OBJ_nid2obj(NID_X9_62_id_ecPublicKey), V_ASN1_OBJECT,
                               OBJ_nid2obj(NID_X9_62_prime256v1), point, (int)length))
        return true;
    OPENSSL_free(point);
    return false;
}

static bool extend(X509 *certificate, X509 *issuer, const struct extension *wanted)
{
    X509V3_CTX context = {0};
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    bool added = true;
    for (; added && wanted->value; wanted++) {
        X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, &context, wanted->id, wanted->value);
        added = extension && X509_add_ext(certificate, extension, -1);
        X509_EXTENSION_free(extension);
    }
    return added;
}

/* Takes over the certificate. Edwards keys bring their own digest. */
static X509 *sign(X509 *certificate, struct signer signer, const struct extension *extensions)
{
    bool has_digest = EVP_PKEY_is_a(signer.key, "ED25519") || EVP_PKEY_is_a(signer.key, "ED448");
    if (X509_set_issuer_name(certificate, X509_get_subject_name(signer.certificate)) &&
        extend(certificate, signer.certificate, extensions) &&
        X509_sign(certificate, signer.key, has_digest ? NULL : EVP_sha256()) > 0)
        return certificate;
    X509_free(certificate);
    return NULL;
}

X509 *certificate_new_ca(EVP_PKEY *key, const char *name, int days)
{
    static const struct extension extensions[] = {
        {NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
        {NID_key_usage, "critical,keyCertSign,cRLSign"},
        {NID_subject_key_identifier, "hash"},
        {NID_authority_key_identifier, "keyid:always"},
        {0},
    };
    X509 *ca = X509_new();
    if (ca && describe(ca, name, 24L * 3600 * days) && set_encoded_key(ca, key))
        return sign(ca, (struct signer){ca, key}, extensions);
    X509_free(ca);
    return NULL;
}

X509 *certificate_new_leaf(EVP_PKEY *key, const char *name, struct signer signer)
{
    char alternative[300];
    text_format(alternative, sizeof alternative, "%s:%s",
                ip_parse(span_of(name), &(struct ip){0}) ? "IP" : "DNS", name);
    const struct extension extensions[] = {
        {NID_basic_constraints, "critical,CA:FALSE"},
        {NID_key_usage, "critical,digitalSignature"},
        {NID_ext_key_usage, "serverAuth"},
        {NID_subject_alt_name, alternative},
        {NID_subject_key_identifier, "hash"},
        {NID_authority_key_identifier, "keyid,issuer"},
        {0},
    };
    const ASN1_TIME *signers_end = X509_get0_notAfter(signer.certificate);
    X509 *leaf = X509_new();
    if (leaf && describe(leaf, name, LEAF_LIFE_SECONDS) && X509_set_pubkey(leaf, key) &&
        (ASN1_TIME_compare(X509_get0_notAfter(leaf), signers_end) <= 0 ||
         X509_set1_notAfter(leaf, signers_end)))
        return sign(leaf, signer, extensions);
    X509_free(leaf);
    return NULL;
}
