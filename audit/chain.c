#include "audit/chain.h"

#include "base/digest.h"

#include <string.h>

struct link chain_next(const struct link *previous, struct span covered)
{
    char digest[DIGEST_TEXT_SIZE];
    digest_text((const struct span[]){span_of(previous->hash), covered}, 2, digest);
    struct link next = {{0}};
    memcpy(next.hash, digest, CHAIN_DIGITS);
    return next;
}
