#include "audit/hash_chain.h"

#include "base/digest.h"

#include <string.h>

struct chain_hash hash_chain_next(const struct chain_hash *previous, struct span covered)
{
    char digest[DIGEST_TEXT_SIZE];
    digest_text((const struct span[]){span_of(previous->hash), covered}, 2, digest);
    struct chain_hash next = {{0}};
    memcpy(next.hash, digest, CHAIN_DIGITS);
    return next;
}
