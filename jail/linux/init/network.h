/* Sets up the jail's network: a loopback device, and sockets that the supervisor serves. */
#pragma once

#include "jail/plan.h"

#include <pthread.h>

/* A thread makes the namespace and fills it while init is busy with the mounts. */
struct network_builder {
    const struct plan *plan;
    int channel; /* gets each socket */
    pthread_t thread;
    int namespace, settings;
    bool is_built;
    struct error error;
};

MUST_USE bool network_begin(struct network_builder *builder, struct error *err);

/* Waits for the thread, and leaves the host's network for the one that it made. */
MUST_USE bool network_enter(struct network_builder *builder, struct error *err);
