/*
 * Makes every outgoing connection. For a direct one it looks the target up once, and connects only
 * to addresses that the address guard allows. With a parent proxy it connects only to that.
 */
#pragma once

#include "proxy/dial/result.h"
#include "proxy/gate/gate.h"

/* Starts or continues to reach the target that the gate has let through. */
MUST_USE enum dial_result dial_step(struct connection *conn, struct refusal *refusal);

/* Whether requests of plain HTTP for the target may go to a parent as requests, untunnelled. */
bool dial_would_forward_http(const struct connection *conn);

/* The stream to the next hop of a dial that is under way, or NULL until that hop answers. */
struct stream *dial_stream(const struct connection *conn);

/* Forgets a dial that is under way, so that the next step starts over. */
void dial_cancel(struct connection *conn);

/* Ends and logs a dial that is still under way. */
void dial_abandon(struct connection *conn);
