/* The part of text.h that needs OpenSSL, which the jail's init does not link. */
#include "base/text.h"

#include <openssl/crypto.h>
#include <string.h>

bool span_equals_secretly(struct span span, const char *text)
{
    return span.length == strlen(text) && CRYPTO_memcmp(span.data, text, span.length) == 0;
}

void memory_wipe(void *bytes, size_t length)
{
    OPENSSL_cleanse(bytes, length);
}
