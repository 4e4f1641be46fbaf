/*
 * The HTTP/1 stage: request after request, each judged anew. A request's body and its response
 * stream at the same time, which is all that 100-continue and early answers need. The next
 * request is not read until the response has ended.
 */
#pragma once

#include "proxy/connection.h"

/* The client talks to the proxy: CONNECT, or requests with whole URLs. */
MUST_USE enum step exchange_as_proxy(struct connection *conn);

/*
 * The client talks to the origin of its tunnel. `sent_early`, which this takes over, is the start
 * of the first request line, passed on before it could be told from other protocols.
 */
MUST_USE enum step exchange_in_tunnel(struct connection *conn, struct buffer sent_early);

/* The client talks to the connection's target, but its requests go to a parent proxy. */
MUST_USE enum step exchange_captured(struct connection *conn);
