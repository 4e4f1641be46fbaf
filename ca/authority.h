/* The CA that signs for inspected hosts, and the leaves that it has made. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <openssl/types.h>

struct authority;

/* `purpose` becomes part of its name. */
MUST_USE struct authority *authority_generate(const char *purpose, int days, struct error *err);

/* One whose certificate can take the place of another run's (ca/run_ca.h). */
MUST_USE struct authority *authority_for_run(struct error *err);
bool authority_is_for_run(const struct authority *authority);

/*
 * From PEM: the signing certificate and then its chain, and the key. Fails, saying why, unless
 * clients could accept what it signs. The names of the two files are for that message.
 */
struct authority_source {
    struct span certificates, key;
    const char *certificates_name, *key_name;
};
MUST_USE struct authority *authority_parse(struct authority_source source, struct error *err);

struct authority_facts {
    char subject[256], expires[32], fingerprint[65];
};
struct authority_facts authority_describe(const struct authority *authority);

/* The certificate that clients must trust, in DER. Empty after authority_generate. */
struct span authority_anchor(const struct authority *authority);

/* Each appends PEM, and sets `failed` if it cannot. */
void authority_write_certificates(const struct authority *authority, struct buffer *out);
void authority_write_key(const struct authority *authority, struct buffer *out);

/* A server's end of a connection, with a leaf for the name or address. NULL on failure. */
MUST_USE SSL *authority_new_server(struct authority *authority, const char *name);

/* Makes it choose this ALPN protocol, one that the client offers. The text must last the handshake.
 */
void authority_choose_protocol(SSL *server, const char *protocol);

void authority_free(struct authority *authority);
