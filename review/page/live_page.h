/* Serves the page of `sandy-net ui`, which follows logs and passes the user's requests to jails. */
#pragma once

#include "review/page/live_log.h"
#include "review/page/view.h"

#include <jansson.h>

struct live_page {
    struct log_opener logs;
    struct view_scope scope;
    uint16_t port; /* 0 for any free one */

    const void *owner;
    /* Returns a new array with the status of each running jail. */
    json_t *(*list_jails)(const void *owner);
    /* Passes on what the browser sent, which may be NULL. Returns a new reply, or NULL. */
    json_t *(*call_jail)(const void *owner, json_t *request, struct error *err);
};

/* Prints the page's URL, and serves it until SIGINT or SIGTERM. */
MUST_USE bool live_page_serve(const struct live_page *page, struct error *err);
