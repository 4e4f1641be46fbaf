/* OpenSSL's block calls need no set-up, so they cost a launch nothing. */
#include "base/base64.h"

#include <limits.h>
#include <openssl/evp.h>

void base64_encode(struct span bytes, struct buffer *out)
{
    out->failed |= bytes.length > INT_MAX / 2;
    uint8_t *room = (uint8_t *)buffer_reserve(out, (bytes.length + 2) / 3 * 4 + 1);
    if (room)
        buffer_commit(
            out, (size_t)EVP_EncodeBlock(room, (const uint8_t *)bytes.data, (int)bytes.length));
}

bool base64_decode(struct span text, struct buffer *out)
{
    /* OpenSSL takes only whole groups of four digits. "A" stands for zero bits. */
    AUTO_BUFFER struct buffer digits = {.limit = INT_MAX};
    text.length = span_find(text, "=");
    for (struct span word; span_next_word(&text, " \t\n\v\f\r", &word);)
        buffer_add_span(&digits, word);
    size_t length = buffer_length(&digits) * 3 / 4;
    buffer_add(&digits, "AAA", -buffer_length(&digits) % 4);
    struct span groups = buffer_span(&digits);
    out->failed |= digits.failed;
    uint8_t *room = (uint8_t *)buffer_reserve(out, groups.length / 4 * 3);
    if (!room || EVP_DecodeBlock(room, (const uint8_t *)groups.data, (int)groups.length) !=
                     (int)(groups.length / 4 * 3))
        return false;
    buffer_commit(out, length);
    return true;
}
