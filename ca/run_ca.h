/*
 * The certificate of one run's CA. All of them have one layout and length, so that one can replace
 * another in a trust store.
 */
#pragma once

#include "base/text.h"

#include <openssl/types.h>

#define RUN_CA_PURPOSE "run CA"
#define RUN_CA_NAME_PREFIX "sandy-net " RUN_CA_PURPOSE " "

enum {
    RUN_CA_DAYS = 365 /* a detached jail may run for long */
};

/* Signs it anew until the signature has the commonest length, which every other one has. */
MUST_USE bool run_ca_fix_length(X509 *certificate, EVP_PKEY *key);

/* The parts by which a store finds it, in its DER. */
struct span run_ca_serial(struct span certificate);
struct span run_ca_name(struct span certificate);
