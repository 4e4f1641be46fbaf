/*
 * Relays both ways between a client and its origin, with half-close. The origin's bytes flow from
 * the first moment, so servers that speak first work; the client's pass the screen.
 */
#pragma once

#include "proxy/stage.h"

/* In a WebSocket, the client's bytes are not checked. */
extern const struct stage stage_tunnel, stage_websocket;
