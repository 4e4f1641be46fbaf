/*
 * Whom the supervisor trusts when it is the TLS client: the system's CAs, and the user's. Files
 * are read at once, before a workload could change them, and parsed only when they are needed.
 */
#pragma once

#include "ca/bundle.h"

#include <openssl/types.h>

/* A zeroed one has not been read. Must not move. */
struct ca_trust {
    struct buffer unparsed[2]; /* PEM: the user's, then the system's */
    SSL_CTX *context;
    bool is_read;
};

/* Reads the system's bundle, the files that the user's variables name, and `named`. On failure
 * nothing has changed. */
MUST_USE bool ca_trust_read(struct ca_trust *trust, const struct strings *named, struct error *err);

/*
 * A context that verifies peers, or NULL if memory ran out. It stays the trust's. The app data of
 * each connection must be a `char **`, which gets a new string that says why a peer was refused.
 */
SSL_CTX *ca_trust_context(struct ca_trust *trust);

/* Verifies the chain that began a resumed session, as a handshake would now. */
MUST_USE bool ca_trust_verify_session(struct ca_trust *trust, SSL *client);

void ca_trust_clear(struct ca_trust *trust);
