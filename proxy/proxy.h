/*
 * The filtering proxy. It is given listening sockets and knows nothing of jails.
 * docs/architecture.md follows a connection through it.
 */
#pragma once

#include "proxy/client_group.h"
#include "proxy/gate/pending_question.h"
#include "proxy/io/timer.h"
#include "proxy/settings.h"

struct proxy;

MUST_USE struct proxy *proxy_new(uv_loop_t *loop, const struct proxy_settings *settings,
                                 struct error *err);

enum door {
    DOOR_PROXY,   /* HTTP and SOCKS5 */
    DOOR_CAPTURE, /* connections that were meant for the address they arrive at */
    DOOR_DNS,     /* over TCP */
    DOOR_DNS_UDP,
    DOOR_HOST_PORT, /* leads to a port of the host's loopback */
    DOOR_PUBLISH,   /* leads to a port of the clients' loopback */
};

/* Takes over a bound socket, also on failure. `port` is for the last two doors. */
MUST_USE bool proxy_serve(struct proxy *proxy, int fd, enum door door, uint16_t port,
                          struct error *err);

/* The same for a socket in the network of a group, which must be closed before the proxy is. */
MUST_USE bool proxy_serve_group(struct proxy *proxy, struct client_group *group, int fd,
                                enum door door, uint16_t port, struct error *err);

/* Once its clients have gone. What they have sent is still checked and delivered. */
void proxy_close_group(struct proxy *proxy, struct client_group *group);

/*
 * Swaps in another policy, to which it takes a reference, and cuts the connections that are no
 * longer allowed. On failure nothing has changed.
 */
MUST_USE bool proxy_replace_policy(struct proxy *proxy, const struct policy *policy,
                                   struct error *err);

/* What waits for the user under --ask, newest first. */
size_t proxy_questions(const struct proxy *proxy, struct pending_question *out, size_t most);
uint64_t proxy_question_id(const struct proxy *proxy, const char *host); /* 0 if none waits */
void proxy_answer(struct proxy *proxy, const char *host, bool granted);

/* Stops accepting, and wakes `done` once the open connections have ended, which may be at once. */
void proxy_drain(struct proxy *proxy, struct waker done);

/*
 * Like proxy_drain, for when all clients have exited: what they had already sent is still checked
 * and delivered, but no response is awaited.
 */
void proxy_finish(struct proxy *proxy, struct waker done);

/* A number that changes for as long as the remaining connections make progress. */
uint64_t proxy_progress(const struct proxy *proxy);

/*
 * Closes what is still open, and logs the uploads that this interrupts. The loop must run once more
 * to release the handles.
 */
void proxy_free(struct proxy *proxy);

/* Logs the bytes of the connections that are still open. Call about once a second. */
void proxy_log_progress(struct proxy *proxy);
