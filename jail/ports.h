/* The ports that a jail's plan needs, from the options. */
#pragma once

#include "conf/config.h"

/* Above the ephemeral range, and no server's habit. */
enum {
    PLAN_PROXY_PORT = 61080,
    PLAN_CAPTURE_PORT = 61081,
};

/* A set. A zeroed one is empty. */
struct ports {
    uint16_t items[256];
    size_t count;
};

bool ports_contain(const struct ports *ports, uint16_t port);

/* Those of --host-port. Fails for one that the jail needs for something else. */
MUST_USE bool ports_of_host(struct ports *ports, const struct config *config, struct error *err);

/* Those of --publish, for a jail that shares the host's ports. `reason` says why it cannot map one.
 */
MUST_USE bool ports_published_unchanged(struct ports *ports, const struct config *config,
                                        const char *reason, struct error *err);

/* The usual ones and those in rules, as many as fit, for kernels that cannot capture all. */
void ports_named_in_rules(struct ports *ports, const struct config *config);

/* Takes out the jail's side of each --publish, where a server is going to listen. */
void ports_leave_published(struct ports *ports, const struct config *config);
