/*
 * The hash that ends each record. It covers the hash of the run's previous record, as text, and
 * the line up to the comma before "hash".
 */
#pragma once

#include "base/text.h"

#define CHAIN_HASH_KEY ",\"hash\":\""

enum {
    CHAIN_DIGITS = 32
};

/* Empty before a run's first record. */
struct chain_hash {
    char hash[CHAIN_DIGITS + 1];
};

struct chain_hash hash_chain_next(const struct chain_hash *previous, struct span covered);
