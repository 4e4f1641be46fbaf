/* Makes certificates, with all that strict verifiers ask for (RFC 5280). NULL on failure. */
#pragma once

#include "base/ip.h"

#include <openssl/types.h>

enum {
    LEAF_LIFE_SECONDS = 24 * 3600
};

MUST_USE EVP_PKEY *certificate_new_key(void);

/* For a key of certificate_new_key. It can sign, but only a copy of it has a usable public key. */
MUST_USE X509 *certificate_new_ca(EVP_PKEY *key, const char *name, int days);

struct signer {
    X509 *certificate;
    EVP_PKEY *key;
};

/* For a server of that name, which may be an address. */
MUST_USE X509 *certificate_new_leaf(EVP_PKEY *key, const char *name, struct signer signer);
