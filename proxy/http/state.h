/* What the parts of the HTTP/1 stage share. */
#pragma once

#include "proxy/http/filter.h"
#include "proxy/http/kept_body.h"

struct exchange {
    enum {
        READING_REQUEST,
        DIALLING,
        VERIFYING_ORIGIN,
        AWAITING_RESPONSE,
        RELAYING_RESPONSE,
    } phase;
    struct http_direction request, response;
    struct request filtered;
    struct kept_body kept;
    bool is_repeated; /* after a parent's 407 */
    bool in_tunnel, captured;
    bool origin_reused;
    bool request_sent;
    bool client_stays, origin_stays;
};

/* Both log the refusal, answer the client if its response has not begun, and end the stage. */
MUST_USE enum step exchange_refuse(struct connection *conn, const struct refusal *refusal);
MUST_USE enum step exchange_refuse_because(struct connection *conn, enum refusal_kind kind,
                                           const char *what, const char *why);

/* Logs the request, with the sizes of its bodies. */
void exchange_finish_request(struct connection *conn, struct exchange *exchange);
