/*
 * The one dialler: looks the target up once, puts each address before the guard, and connects
 * only to those that passed.
 */
#pragma once

#include "proxy/gate.h"

enum dial_result {
    DIAL_WAIT,
    DIAL_CONNECTED, /* conn->origin is set, and the connection logged */
    DIAL_REFUSED,
};

/* Starts or continues to reach the target that gate_admit has let through. */
MUST_USE enum dial_result dial_step(struct connection *conn, struct refusal *refusal);

/* Ends and logs a dial that is still under way. */
void dial_abandon(struct connection *conn);
