/* Connects to the first of several addresses that answers: Happy Eyeballs, RFC 8305. */
#pragma once

#include "proxy/clients.h"
#include "proxy/dial/resolver.h"
#include "proxy/io/stream.h"

/* A zeroed one has not started. */
struct attempts {
    uv_loop_t *loop;
    const struct client_network *network; /* where to connect from; NULL for the host */
    bool writes_first;                    /* as soon as it has connected */
    struct waker waker;
    struct ip addresses[MOST_ADDRESSES];
    struct stream *streams[MOST_ADDRESSES];
    size_t count, started;
    uint16_t port;
    struct timer next_attempt;
    int error; /* the errno to report if all fail */
};

void attempts_start(struct attempts *attempts, uv_loop_t *loop, const struct answer *answer,
                    uint16_t port, struct waker waker);

/* IO_DONE hands over the first stream to connect; IO_WRITE_ERROR means that all have failed. */
enum io attempts_step(struct attempts *attempts, struct stream **connected, struct ip *address);

void attempts_clear(struct attempts *attempts);
