/* What the parts of the HTTP/1 stage share. */
#pragma once

#include "proxy/http/direction.h"
#include "proxy/http/filter.h"

struct exchange {
    enum {
        READING_REQUEST,
        DIALLING,
        AWAITING_RESPONSE,
        RELAYING_RESPONSE,
    } phase;
    struct half request, response;
    struct request filtered;
    struct buffer sent_early;
    bool in_tunnel, captured;
    bool origin_reused;
    bool request_sent;
    bool client_stays, origin_stays;
};

/* In exchange.c: the request, and the stage's ways to end. */
MUST_USE enum step exchange_refuse(struct connection *conn, const struct refusal *refusal);
MUST_USE enum step exchange_refuse_because(struct connection *conn, enum refusal_kind kind,
                                           const char *what, const char *why);
void exchange_finish_request(struct connection *conn, struct exchange *exchange);

/* In response.c: the steps for its head, and for its body. */
MUST_USE enum step exchange_read_response(struct connection *conn, struct exchange *exchange);
MUST_USE enum step exchange_relay_response(struct connection *conn, struct exchange *exchange);
