/* Sets up the jail's network: a loopback device, and sockets that the supervisor serves. */
#pragma once

#include "jail/linux/init/plan.h"

#include <pthread.h>
#include <semaphore.h>

/* A thread makes the namespace and fills it while init gets its plan and is busy with the mounts.
 */
struct network_builder {
    int channel; /* gets each socket */
    const struct init_settings *settings;
    sem_t has_settings;
    pthread_t thread;
    int namespace, sysctls;
    bool is_built;
    struct error error;
};

/* Call these in turn. The last waits for the thread, and leaves the host's network. */
MUST_USE bool network_begin(struct network_builder *builder, int channel, struct error *err);
void network_open_doors(struct network_builder *builder, const struct init_settings *settings);
MUST_USE bool network_enter(struct network_builder *builder, struct error *err);

/* Instead of those: opens the doors in a network that is made already, and cannot be changed. */
MUST_USE bool network_adopt(int channel, const struct init_settings *settings, struct error *err);
