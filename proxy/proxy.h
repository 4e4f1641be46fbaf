/*
 * The filtering proxy. It is given listening sockets and knows nothing of jails.
 * docs/architecture.md follows a connection through it.
 */
#pragma once

#include "audit/audit.h"
#include "conf/policy.h"
#include "proxy/io/timer.h"

/* What the pointers lead to outlives the proxy. */
struct proxy_settings {
    const struct policy *policy;
    struct audit *audit;
    uint64_t connect_timeout_ms;
};

struct proxy;

MUST_USE struct proxy *proxy_new(uv_loop_t *loop, const struct proxy_settings *settings,
                                 struct error *err);

/* Serves HTTP and SOCKS5 on a listening socket, which it takes over, also on failure. */
MUST_USE bool proxy_serve(struct proxy *proxy, int listener, struct error *err);

/*
 * For when every client has gone: judges and delivers what they had already sent, waits for no
 * answers, and then wakes `done`, possibly before it returns.
 */
void proxy_finish(struct proxy *proxy, struct waker done);

/* Closes what is still open. The loop must run once more to release the handles. */
void proxy_free(struct proxy *proxy);
