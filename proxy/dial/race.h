/* Connects to the first of several addresses that answers: Happy Eyeballs, RFC 8305. */
#pragma once

#include "proxy/clients.h"
#include "proxy/dial/resolver.h"
#include "proxy/io/stream.h"

/* A zeroed race has no runners. */
struct race {
    uv_loop_t *loop;
    const struct client_network *network; /* where to connect from; NULL for the host */
    struct waker waker;
    struct ip addresses[MOST_ADDRESSES];
    struct stream *attempts[MOST_ADDRESSES];
    size_t count, started;
    uint16_t port;
    struct timer stagger;
    int error; /* the most telling errno so far */
};

void race_start(struct race *race, uv_loop_t *loop, const struct answer *answer, uint16_t port,
                struct waker waker);

/* IO_DONE hands over the winner; IO_WRITE_ERROR means that all have failed. */
enum io race_step(struct race *race, struct stream **winner, struct ip *address);

void race_clear(struct race *race);
