/*
 * A small HTTP server for one user's browser: on loopback, one request a connection. It answers
 * only requests that show its token, name it as their Host, and come from its own page.
 */
#pragma once

#include "base/error.h"
#include "proxy/io/stream.h"

#include <sys/queue.h>

struct web_request {
    const char *method;
    struct span path, body;
};

struct web_response {
    unsigned status;
    const char *type;
    struct buffer body;
};

/* Set the first four, and zero the rest. Must not move. */
struct web_server {
    uv_loop_t *loop;
    void (*answer)(void *owner, const struct web_request *request, struct web_response *response);
    void *owner;
    struct span content_policy;

    uint16_t port;
    char token[33];
    int listener;
    struct watch *watch;
    LIST_HEAD(, web_client) clients; /* the newest first */
};

/* Port 0 is any free one. */
MUST_USE bool web_server_start(struct web_server *server, uint16_t port, struct error *err);

void web_server_stop(struct web_server *server);
