/*
 * TLS sessions with origins, for resumption. A resumed handshake shows no certificate, so a session
 * stands for the verification that began it. It belongs to the context that verified, and so ends
 * when the CAs are read anew. It serves one peer, and only while that whole chain is valid.
 */
#pragma once

#include "base/compiler.h"

#include <openssl/types.h>

/*
 * Before the handshake: offers the session that is kept for `peer`, and has the next one kept.
 * `peer` must contain the name that `client` verifies. False if memory ran out.
 */
MUST_USE bool origin_sessions_offer(SSL *client, const char *peer);

/* After a failed handshake, which the session may have caused. */
void origin_sessions_forget(const SSL *client);
