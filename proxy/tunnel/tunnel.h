/*
 * Relays both ways between a client and its origin, with half-close. The origin's bytes flow from
 * the first moment, so servers that speak first work; the client's pass the screen.
 */
#pragma once

#include "proxy/connection.h"

MUST_USE enum step tunnel_start(struct connection *conn);

/* After an upgrade that the filter has let through. Nothing is screened. */
MUST_USE enum step tunnel_start_websocket(struct connection *conn);
