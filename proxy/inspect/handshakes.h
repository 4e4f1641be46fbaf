/*
 * Ends a client's TLS. The origin comes first: it is verified, and chooses among the client's
 * protocols, so that both sides speak the same one and nothing has to be translated. If that
 * fails, the client still gets its handshake, so that it can be told why in HTTP.
 */
#pragma once

#include "proxy/gate/gate.h"
#include "proxy/tunnel/client_hello.h"

/* The hello is still in the client's `in`. `named` is its server name, or else the target's host.
 */
MUST_USE enum step handshakes_start(struct connection *conn, const struct client_hello *hello,
                                    const struct host *named);

/* Says why an origin has broken off. */
void handshakes_blame_origin(const struct connection *conn, struct refusal *refusal);
