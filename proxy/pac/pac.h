/*
 * Asks the PAC script for the routes to a target that the gate has let through. Answers are cached,
 * and equal questions share one run. A script at a URL is fetched when it is first needed.
 */
#pragma once

#include "proxy/pac/answer.h"
#include "proxy/state.h"

/* One connection's question. A zeroed one is not waiting. */
struct pac_query {
    LIST_ENTRY(pac_query) link;
    struct waker waker;
    bool waiting;
    struct pac_answer answer; /* once no longer waiting */
};

MUST_USE struct pac *pac_new(struct proxy *proxy);

/* Answers at once, or sets `waiting` and wakes `waker` later. */
void pac_ask(struct pac *pac, const struct endpoint *target, bool is_plain_http,
             struct pac_query *query, struct waker waker);

/* What those who wait are waiting for; completes "the PAC file ". */
const char *pac_describe_wait(const struct pac *pac);

void pac_query_cancel(struct pac_query *query);

/* No query may be waiting. `pac` may be NULL. */
void pac_free(struct pac *pac);
