/* Whom the supervisor trusts when it is the TLS client. */
#pragma once

#include "base/error.h"

#include <openssl/ssl.h>

/*
 * A context that verifies peers against the system's CAs, those named by SSL_CERT_FILE and
 * SSL_CERT_DIR, and the PEM file `extra` unless that is NULL.
 */
MUST_USE SSL_CTX *trust_new_client_context(const char *extra, struct error *err);

/* The reason for OpenSSL's oldest queued error. Empties the queue. */
const char *trust_take_error(void);
