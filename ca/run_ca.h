/*
 * The CA of one run, made with OpenSSL's arithmetic alone. Its usual calls first set up providers,
 * encoders and random generators, which takes as long as a whole launch. All such certificates
 * have one layout and length, so that one can replace another in a trust store.
 */
#pragma once

#include "base/buffer.h"

#include <openssl/types.h>

#define RUN_CA_NAME_PREFIX "sandy-net run CA "

struct run_ca_key {
    uint8_t secret[32]; /* on P-256, big-endian */
    uint8_t point[65];
};

/* Appends the certificate in DER. */
MUST_USE bool run_ca_make(struct run_ca_key *key, struct buffer *certificate);

/* NULL on failure. */
MUST_USE EVP_PKEY *run_ca_import_key(const struct run_ca_key *key);

/* The parts of such a certificate by which a store finds it. */
struct span run_ca_serial(struct span certificate);
struct span run_ca_name(struct span certificate);
