/*
 * The database is SQLite's, which stores values as they are and has no checksums. One row holds the
 * certificate, and one the trust in it, by its issuer, serial number and digests. Each value gets a
 * successor of the same length. The rows' ID stays: it only pairs a certificate with a private key.
 */
#define OPENSSL_SUPPRESS_DEPRECATED /* as in base/digest.c */
#include "ca/nss_anchor.h"

#include "base/cursor.h"
#include "base/digest.h"
#include "ca/run_ca.h"

#include <openssl/md5.h>
#include <string.h>

enum {
    PAGE_SIZE_OFFSET = 16,
    SMALLEST_PAGE = 4096, /* with less, a row could be split among pages */
};

/* Which of them NSS stores depends on its version. */
struct digests {
    uint8_t md5[MD5_DIGEST_LENGTH], sha1[DIGEST_SHA1_BYTES], sha256[DIGEST_BYTES];
};

static struct digests digests_of(struct span certificate)
{
    struct digests digests;
    MD5((const unsigned char *)certificate.data, certificate.length, digests.md5);
    digest_sha1_bytes(&certificate, 1, digests.sha1);
    digest_bytes(&certificate, 1, digests.sha256);
    return digests;
}

static size_t count(struct span rest, struct span sought)
{
    size_t found = 0;
    for (const char *at; (at = memmem(rest.data, rest.length, sought.data, sought.length)); found++)
        rest = span_from(rest, (size_t)(at - rest.data) + sought.length);
    return found;
}

/* Names are indexed, so a new one must sort as the old one did. Another run's CA could upset that.
 */
static bool is_replaceable(struct span database, struct span old)
{
    struct cursor header = {.rest = database};
    cursor_take(&header, PAGE_SIZE_OFFSET);
    return cursor_number(&header, 2) >= SMALLEST_PAGE &&
           count(database, span_of(RUN_CA_NAME_PREFIX)) == count(database, run_ca_name(old));
}

static bool replace(char *database, size_t length, const void *old, const void *next, size_t size)
{
    return text_overwrite_all(database, length, (struct span){old, size}, next);
}

bool nss_anchor_replace(char *database, size_t length, struct span old, struct span anchor)
{
    if (!is_replaceable((struct span){database, length}, old) ||
        !text_overwrite_all(database, length, old, anchor.data) ||
        !text_overwrite_all(database, length, run_ca_name(old), run_ca_name(anchor).data) ||
        !text_overwrite_all(database, length, run_ca_serial(old), run_ca_serial(anchor).data))
        return false;
    struct digests before = digests_of(old);
    struct digests after = digests_of(anchor);
    replace(database, length, before.md5, after.md5, sizeof after.md5);
    bool has_sha1 = replace(database, length, before.sha1, after.sha1, sizeof after.sha1);
    return replace(database, length, before.sha256, after.sha256, sizeof after.sha256) || has_sha1;
}
