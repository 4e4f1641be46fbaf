/* Finds where an HTTP request is going, and puts that before the gate. */
#pragma once

#include "proxy/gate/gate.h"
#include "proxy/http/message.h"

/* A request to the proxy itself: CONNECT, or one with a whole URL. Sets the connection's target. */
MUST_USE bool route_proxy_request(struct connection *conn, const struct http_message *request,
                                  struct refusal *refusal);
