#include "ca/run_ca.h"

#include "base/digest.h"
#include "base/system.h"
#include "ca/certificate.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    LIFE_SECONDS = 365 * 24 * 3600, /* a detached jail may run for long */
    NUMBER_BYTES = 32,
    SERIAL_BYTES = 8,
    ID_BYTES = 4,
    NAME_LENGTH = sizeof RUN_CA_NAME_PREFIX - 1 + 2 * (size_t)ID_BYTES,
    KEY_ID_BYTES = 20,
    FIRST_LONG_YEAR = 2050, /* RFC 5280, section 4.1.2.5 */

    /* From the start of the certificate. */
    SERIAL_OFFSET = 15,
    NAME_OFFSET = 68,
};

/* Pieces of DER (RFC 5280, section 4.1). Those that end in a length are followed by that value. */
#define VERSION_3_AND_SERIAL "\xa0\x03\x02\x01\x02\x02\x08"
#define ECDSA_WITH_SHA256 "\x30\x0a\x06\x08\x2a\x86\x48\xce\x3d\x04\x03\x02"
#define ORGANIZATION "\x30\x38\x31\x12\x30\x10\x06\x03\x55\x04\x0a\x0c\x09sandy-net"
#define COMMON_NAME "\x31\x22\x30\x20\x06\x03\x55\x04\x03\x0c\x19"
#define EC_PUBLIC_KEY "\x30\x59\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01"
#define ON_P256 "\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07\x03\x42\x00"
#define EXTENSIONS "\xa3\x66\x30\x64"
#define IS_CA_WITH_NONE_BELOW \
    "\x30\x12\x06\x03\x55\x1d\x13\x01\x01\xff\x04\x08\x30\x06\x01\x01\xff\x02\x01\x00"
#define SIGNS_CERTIFICATES_AND_CRLS \
    "\x30\x0e\x06\x03\x55\x1d\x0f\x01\x01\xff\x04\x04\x03\x02\x01\x06"
#define SUBJECT_KEY_ID "\x30\x1d\x06\x03\x55\x1d\x0e\x04\x16\x04\x14"
#define AUTHORITY_KEY_ID "\x30\x1f\x06\x03\x55\x1d\x23\x04\x18\x30\x16\x80\x14"
#define SIGNATURE "\x03\x47\x00\x30\x44"
#define SIGNATURE_PART "\x02\x20"

#define ADD(out, literal) buffer_add(out, literal, sizeof(literal) - 1)

struct curve {
    EC_GROUP *group;
    const BIGNUM *order;
    EC_POINT *point;
    BN_CTX *scratch; /* wipes its numbers when it is freed */
};

/* Draws a secret number below the order, and multiplies the generator by it. */
static bool draw(const struct curve *curve, BIGNUM *number, uint8_t point[65])
{
    uint8_t random[NUMBER_BYTES];
    bool is_drawn;
    BN_set_flags(number, BN_FLG_CONSTTIME);
    do
        is_drawn =
            getentropy(random, sizeof random) == 0 && BN_bin2bn(random, sizeof random, number);
    while (is_drawn && (BN_is_zero(number) || BN_cmp(number, curve->order) >= 0));
    memory_wipe(random, sizeof random);
    return is_drawn &&
           EC_POINT_mul(curve->group, curve->point, number, NULL, NULL, curve->scratch) &&
           EC_POINT_point2oct(curve->group, curve->point, POINT_CONVERSION_UNCOMPRESSED, point, 65,
                              curve->scratch) == 65;
}

/* Whether DER writes it in just these bytes. Such a number is also below the order. */
static bool has_full_length(const uint8_t number[NUMBER_BYTES])
{
    return number[0] > 0 && number[0] < 0x80;
}

/* ECDSA (FIPS 186-5, section 6.4.1): s = (digest + r * secret) / nonce. Its negative is as good. */
static bool solve(const struct curve *curve, const BIGNUM *secret, const BIGNUM *nonce,
                  const uint8_t *digest, const uint8_t *r, uint8_t *s)
{
    BN_CTX *scratch = curve->scratch;
    const BIGNUM *order = curve->order;
    BIGNUM *sum = BN_CTX_get(scratch);
    BIGNUM *term = BN_CTX_get(scratch);
    BIGNUM *inverse = BN_CTX_get(scratch);
    return inverse && BN_copy(term, order) && BN_sub_word(term, 2) &&
           BN_mod_exp_mont_consttime(inverse, nonce, term, order, scratch, NULL) &&
           BN_bin2bn(r, NUMBER_BYTES, sum) && BN_mod_mul(sum, sum, secret, order, scratch) &&
           BN_bin2bn(digest, DIGEST_BYTES, term) && BN_mod_add(sum, sum, term, order, scratch) &&
           BN_mod_mul(sum, sum, inverse, order, scratch) &&
           (BN_num_bits(sum) < 8 * NUMBER_BYTES || BN_sub(sum, order, sum)) &&
           BN_bn2binpad(sum, s, NUMBER_BYTES) == NUMBER_BYTES;
}

/* Tries nonces, two on average, until the signature has the common length. */
static bool add_signature(const struct curve *curve, const BIGNUM *secret, struct span signed_part,
                          struct buffer *out)
{
    uint8_t digest[DIGEST_BYTES];
    uint8_t point[65];
    const uint8_t *r = point + 1;
    uint8_t s[NUMBER_BYTES] = {0};
    BIGNUM *nonce = BN_CTX_get(curve->scratch);
    digest_bytes(&signed_part, 1, digest);
    while (!has_full_length(s))
        if (!nonce || !draw(curve, nonce, point) ||
            (has_full_length(r) && !solve(curve, secret, nonce, digest, r, s)))
            return false;
    ADD(out, ECDSA_WITH_SHA256 SIGNATURE SIGNATURE_PART);
    buffer_add(out, r, NUMBER_BYTES);
    ADD(out, SIGNATURE_PART);
    buffer_add(out, s, NUMBER_BYTES);
    return true;
}

static void add_time(struct buffer *out, time_t when)
{
    struct tm parts = {0};
    char text[32];
    out->failed |= !gmtime_r(&when, &parts);
    size_t length = strftime(text, sizeof text, "%Y%m%d%H%M%SZ", &parts);
    size_t century = parts.tm_year + 1900 < FIRST_LONG_YEAR ? 2 : 0;
    buffer_add_u8(out, century ? V_ASN1_UTCTIME : V_ASN1_GENERALIZEDTIME);
    buffer_add_u8(out, (unsigned)(length - century));
    buffer_add_text(out, text + century);
}

/* Of 256 bytes or more, or fewer than 128. Empties `content`. */
static void add_sequence(struct buffer *out, struct buffer *content)
{
    size_t length = buffer_length(content);
    buffer_add_u8(out, V_ASN1_SEQUENCE | V_ASN1_CONSTRUCTED);
    buffer_add_u8(out, length < 0x80 ? (unsigned)length : 0x82);
    if (length >= 0x80)
        buffer_add_u16(out, (unsigned)length);
    buffer_add_span(out, buffer_span(content));
    out->failed |= content->failed;
    buffer_clear(content);
}

static void add_name(struct buffer *out, const char *id)
{
    ADD(out, ORGANIZATION COMMON_NAME RUN_CA_NAME_PREFIX);
    buffer_add_text(out, id);
}

static void add_key_and_extensions(struct buffer *out, const struct run_ca_key *key)
{
    uint8_t key_id[DIGEST_BYTES]; /* RFC 7093, section 2 */
    digest_bytes(&(struct span){(const char *)key->point, sizeof key->point}, 1, key_id);
    ADD(out, EC_PUBLIC_KEY ON_P256);
    buffer_add(out, key->point, sizeof key->point);
    ADD(out, EXTENSIONS IS_CA_WITH_NONE_BELOW SIGNS_CERTIFICATES_AND_CRLS SUBJECT_KEY_ID);
    buffer_add(out, key_id, KEY_ID_BYTES);
    ADD(out, AUTHORITY_KEY_ID);
    buffer_add(out, key_id, KEY_ID_BYTES);
}

/* Clients find an issuer by its name, so no two CAs may share one. */
static bool add_signed_part(struct buffer *out, const struct run_ca_key *key)
{
    uint8_t random[SERIAL_BYTES + ID_BYTES];
    char id[2 * ID_BYTES + 1];
    if (getentropy(random, sizeof random) < 0)
        return false;
    random[0] = (random[0] & 0x3f) | 0x40; /* positive, and of full length */
    text_hex(id, random + SERIAL_BYTES, ID_BYTES);
    struct buffer fields = {0};
    struct buffer validity = {0};
    ADD(&fields, VERSION_3_AND_SERIAL);
    buffer_add(&fields, random, SERIAL_BYTES);
    ADD(&fields, ECDSA_WITH_SHA256);
    add_name(&fields, id);
    add_time(&validity, time(NULL) - CLOCK_SLACK_SECONDS);
    add_time(&validity, time(NULL) + LIFE_SECONDS);
    add_sequence(&fields, &validity);
    add_name(&fields, id);
    add_key_and_extensions(&fields, key);
    add_sequence(out, &fields);
    return !out->failed;
}

static bool make(const struct curve *curve, struct run_ca_key *key, struct buffer *certificate)
{
    AUTO_BUFFER struct buffer content = {0};
    BN_CTX_start(curve->scratch);
    BIGNUM *secret = BN_CTX_get(curve->scratch);
    bool is_made = secret && draw(curve, secret, key->point) &&
                   BN_bn2binpad(secret, key->secret, NUMBER_BYTES) == NUMBER_BYTES &&
                   add_signed_part(&content, key) &&
                   add_signature(curve, secret, buffer_span(&content), &content);
    BN_CTX_end(curve->scratch);
    add_sequence(certificate, &content);
    return is_made && !certificate->failed;
}

bool run_ca_make(struct run_ca_key *key, struct buffer *certificate)
{
    struct curve curve = {.group = EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1),
                          .scratch = BN_CTX_new()};
    bool is_made = curve.group && curve.scratch &&
                   (curve.order = EC_GROUP_get0_order(curve.group)) &&
                   (curve.point = EC_POINT_new(curve.group)) && make(&curve, key, certificate);
    EC_POINT_clear_free(curve.point);
    BN_CTX_free(curve.scratch);
    EC_GROUP_free(curve.group);
    return is_made;
}

EVP_PKEY *run_ca_import_key(const struct run_ca_key *key)
{
    BIGNUM *secret = BN_secure_new();
    OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
    bool is_listed =
        secret && builder && BN_bin2bn(key->secret, sizeof key->secret, secret) &&
        OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_GROUP_NAME, "P-256", 0) &&
        OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_PRIV_KEY, secret) &&
        OSSL_PARAM_BLD_push_octet_string(builder, OSSL_PKEY_PARAM_PUB_KEY, key->point,
                                         sizeof key->point);
    OSSL_PARAM *parameters = is_listed ? OSSL_PARAM_BLD_to_param(builder) : NULL;
    EVP_PKEY_CTX *context = parameters ? EVP_PKEY_CTX_new_from_name(NULL, "EC", NULL) : NULL;
    EVP_PKEY *imported = NULL;
    if (context && EVP_PKEY_fromdata_init(context) == 1 &&
        EVP_PKEY_fromdata(context, &imported, EVP_PKEY_KEYPAIR, parameters) != 1) {
        EVP_PKEY_free(imported);
        imported = NULL;
    }
    EVP_PKEY_CTX_free(context);
    OSSL_PARAM_free(parameters);
    OSSL_PARAM_BLD_free(builder);
    BN_clear_free(secret);
    return imported;
}

struct span run_ca_serial(struct span certificate)
{
    return (struct span){certificate.data + SERIAL_OFFSET, SERIAL_BYTES};
}

struct span run_ca_name(struct span certificate)
{
    return (struct span){certificate.data + NAME_OFFSET, NAME_LENGTH};
}
