/* The one filter that every request passes, in HTTP/1 and HTTP/2, with TLS or without. */
#pragma once

#include "proxy/gate/gate.h"
#include "proxy/http/message.h"

/* Starts zeroed. */
struct request {
    /* From the protocol. filter_request clears these three, which may point into a stack. */
    const char *method;
    struct span target;
    struct http_message *head;
    bool has_body;
    bool names_own_hosts; /* it is in a tunnel, so the proxy does not write its Host */

    /* From the filter. */
    bool opens_websocket;
    struct request_record *record; /* NULL unless its host is inspected */
    struct mask mask;              /* for the body of the response */
};

/* Judges the request, and changes its head to what the origin is to get. */
MUST_USE bool filter_request(struct connection *conn, struct request *request,
                             struct refusal *refusal);

/* Changes the head of a response, or its trailers, to what the client is to get. */
void filter_response(const struct connection *conn, struct request *request,
                     struct http_message *head, unsigned status);

/* Logs a request that was let through, with the sizes of its bodies, and releases it. */
void filter_finish(struct connection *conn, struct request *request, uint64_t up, uint64_t down);
