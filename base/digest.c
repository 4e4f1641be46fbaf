#include "base/digest.h"

/* The plain calls, because the EVP ones first load providers, and every launch needs a digest. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

void digest_bytes(const struct span *parts, size_t count, uint8_t digest[DIGEST_BYTES])
{
    SHA256_CTX hash;
    SHA256_Init(&hash);
    for (size_t i = 0; i < count; i++)
        SHA256_Update(&hash, parts[i].data, parts[i].length);
    SHA256_Final(digest, &hash);
}

void digest_text(const struct span *parts, size_t count, char out[DIGEST_TEXT_SIZE])
{
    uint8_t digest[DIGEST_BYTES];
    digest_bytes(parts, count, digest);
    text_hex(out, digest, sizeof digest);
}

void digest_sha1_bytes(const struct span *parts, size_t count, uint8_t digest[DIGEST_SHA1_BYTES])
{
    SHA_CTX hash;
    SHA1_Init(&hash);
    for (size_t i = 0; i < count; i++)
        SHA1_Update(&hash, parts[i].data, parts[i].length);
    SHA1_Final(digest, &hash);
}

void digest_sha1_text(const struct span *parts, size_t count, char out[DIGEST_TEXT_SIZE])
{
    uint8_t digest[DIGEST_SHA1_BYTES];
    digest_sha1_bytes(parts, count, digest);
    text_hex(out, digest, sizeof digest);
}
