/* The steps of the HTTP/1 stage for a response: first its head, then its body. */
#pragma once

#include "proxy/http/state.h"

MUST_USE enum step exchange_read_response(struct connection *conn, struct exchange *exchange);
MUST_USE enum step exchange_relay_response(struct connection *conn, struct exchange *exchange);
