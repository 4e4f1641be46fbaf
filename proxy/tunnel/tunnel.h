/*
 * Relays both ways between a client and its origin, with half-close. The origin's bytes are relayed
 * at once, so servers that speak first work. The client's go through check.h.
 */
#pragma once

#include "proxy/stage.h"

/* In a WebSocket, the client's bytes are not checked. */
extern const struct stage stage_tunnel, stage_websocket;
