#include "ca/java_store.h"

#include "base/cursor.h"
#include "base/digest.h"
#include "base/fd.h"

#include <fcntl.h>
#include <openssl/pkcs12.h>
#include <string.h>

#define JKS_MAGIC 0xfeedfeedU

enum {
    JKS_VERSION = 2,
    JKS_PRIVATE_KEY = 1,
    JKS_TRUSTED_CERTIFICATE = 2,
    MOST_STORE_BYTES = 16 << 20,
};

static struct span take_certificate(struct cursor *store)
{
    cursor_vector(store, 2); /* its type */
    return cursor_vector(store, 4).rest;
}

static bool read_jks(struct cursor store, struct bundle *bundle)
{
    if (cursor_number(&store, 4) != JKS_MAGIC || cursor_number(&store, 4) != JKS_VERSION)
        return false;
    for (uint32_t left = cursor_number(&store, 4); left && !store.ran_out; left--) {
        uint32_t tag = cursor_number(&store, 4);
        cursor_vector(&store, 2); /* the alias */
        cursor_take(&store, 8);   /* the date */
        if (tag == JKS_TRUSTED_CERTIFICATE) {
            bundle_add_der(bundle, take_certificate(&store));
            continue;
        }
        if (tag != JKS_PRIVATE_KEY)
            return false;
        cursor_vector(&store, 4);
        for (uint32_t links = cursor_number(&store, 4); links && !store.ran_out; links--)
            take_certificate(&store);
    }
    return !store.ran_out;
}

static void add_bags(const STACK_OF(PKCS12_SAFEBAG) * bags, struct bundle *bundle)
{
    for (int i = 0; i < sk_PKCS12_SAFEBAG_num(bags); i++) {
        X509 *certificate = PKCS12_SAFEBAG_get1_cert(sk_PKCS12_SAFEBAG_value(bags, i));
        unsigned char *der = NULL;
        int length = certificate ? i2d_X509(certificate, &der) : 0;
        if (length > 0)
            bundle_add_der(bundle, (struct span){(const char *)der, (size_t)length});
        OPENSSL_free(der);
        X509_free(certificate);
    }
}

/* PKCS12_parse would reject the stores of newer Javas, which have no password. */
static bool read_pkcs12(struct span content, const char *password, struct bundle *bundle)
{
    const unsigned char *bytes = (const unsigned char *)content.data;
    PKCS12 *store = d2i_PKCS12(NULL, &bytes, (long)content.length);
    STACK_OF(PKCS7) *parts = store ? PKCS12_unpack_authsafes(store) : NULL;
    bool is_whole = parts;
    for (int i = 0; i < sk_PKCS7_num(parts); i++) {
        PKCS7 *part = sk_PKCS7_value(parts, i);
        STACK_OF(PKCS12_SAFEBAG) *bags = PKCS7_type_is_encrypted(part)
                                             ? PKCS12_unpack_p7encdata(part, password, -1)
                                             : PKCS12_unpack_p7data(part);
        is_whole &= bags != NULL;
        add_bags(bags, bundle);
        sk_PKCS12_SAFEBAG_pop_free(bags, PKCS12_SAFEBAG_free);
    }
    sk_PKCS7_pop_free(parts, PKCS7_free);
    PKCS12_free(store);
    return is_whole;
}

bool java_store_read(const char *path, const char *password, struct bundle *bundle,
                     struct error *err)
{
    AUTO_BUFFER struct buffer content = {.limit = MOST_STORE_BYTES};
    if (!file_read(AT_FDCWD, path, &content))
        return fail_errno(err, "cannot read Java's trust store %s", path);
    return read_jks((struct cursor){.rest = buffer_span(&content)}, bundle) ||
           read_pkcs12(buffer_span(&content), password, bundle) ||
           fail(err, "cannot read Java's trust store %s: unknown format or password", path);
}

static void add_u32(struct buffer *out, size_t value)
{
    buffer_add_u16(out, (unsigned)(value >> 16));
    buffer_add_u16(out, (unsigned)value);
}

static void add_short_text(struct buffer *out, const char *text)
{
    buffer_add_u16(out, (unsigned)strlen(text));
    buffer_add_text(out, text);
}

/* OpenSSL's notes may follow a certificate, and Java must not see them. */
static size_t certificate_length(struct span der)
{
    const unsigned char *content = (const unsigned char *)der.data;
    long length;
    if (ASN1_get_object(&content, &length, &(int){0}, &(int){0}, (long)der.length) !=
        V_ASN1_CONSTRUCTED)
        return der.length;
    return (size_t)((const char *)content - der.data + length);
}

static size_t add_entries(const struct bundle *bundle, struct buffer *out)
{
    size_t count = 0;
    AUTO_BUFFER struct buffer der = {0};
    for (struct span rest = buffer_span(&bundle->text); bundle_next_der(&rest, &der);
         buffer_clear(&der)) {
        char alias[32];
        size_t length = certificate_length(buffer_span(&der));
        text_format(alias, sizeof alias, "ca%zu", count++);
        add_u32(out, JKS_TRUSTED_CERTIFICATE);
        add_short_text(out, alias);
        buffer_add(out, (const uint8_t[8]){0}, 8);
        add_short_text(out, "X.509");
        add_u32(out, length);
        buffer_add(out, buffer_span(&der).data, length);
    }
    out->failed |= der.failed;
    return count;
}

/* The format's checksum covers the password in UTF-16, a fixed phrase, and the store. */
static void compute_checksum(struct span store, uint8_t checksum[DIGEST_SHA1_BYTES])
{
    char password[2 * (sizeof JAVA_STORE_PASSWORD - 1)] = {0};
    for (size_t i = 0; JAVA_STORE_PASSWORD[i]; i++)
        password[2 * i + 1] = JAVA_STORE_PASSWORD[i];
    const struct span parts[] = {{password, sizeof password}, span_of("Mighty Aphrodite"), store};
    digest_sha1_bytes(parts, COUNT_OF(parts), checksum);
}

void java_store_write(const struct bundle *bundle, struct buffer *out)
{
    AUTO_BUFFER struct buffer entries = {.limit = MOST_STORE_BYTES};
    size_t count = add_entries(bundle, &entries);
    out->limit = MOST_STORE_BYTES;
    out->failed |= entries.failed;
    add_u32(out, JKS_MAGIC);
    add_u32(out, JKS_VERSION);
    add_u32(out, count);
    buffer_add_span(out, buffer_span(&entries));
    uint8_t checksum[DIGEST_SHA1_BYTES];
    compute_checksum(buffer_span(out), checksum);
    buffer_add(out, checksum, sizeof checksum);
}

bool java_store_replace(char *store, size_t length, struct span old, struct span next)
{
    size_t covered = length - SMALLER(length, DIGEST_SHA1_BYTES);
    char *place = memmem(store, covered, old.data, old.length);
    if (!place)
        return false;
    memcpy(place, next.data, old.length);
    compute_checksum((struct span){store, covered}, (uint8_t *)store + covered);
    return true;
}
