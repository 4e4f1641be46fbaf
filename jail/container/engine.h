/* Runs an engine's client. Only the runner does, since the supervisor can start no program. */
#pragma once

#include "jail/container/setup.h"

/* A running client, in a session of its own so that no key or hang-up reaches it. */
struct engine_client {
    pid_t pid;
    int ended;  /* becomes readable then */
    int output; /* a file with both of its streams */
};

struct engine {
    const struct container_orders *orders;
    bool is_podman, is_rootless;
};

/* Finds out what is behind the client. Gives up once `cancel` is readable. */
MUST_USE bool engine_identify(struct engine *engine, int cancel, struct error *err);

/* `words` come behind the client's name. */
MUST_USE bool engine_start(const struct engine *engine, const char *const *words,
                           struct engine_client *client, struct error *err);

/*
 * Waits, and kills a client that outlasts `seconds`, or `cancel` unless that is -1. True if it
 * exited with 0. What it printed is added to `output`.
 */
bool engine_finish(struct engine_client *client, int seconds, int cancel, struct buffer *output);

/* Says why a container did not start, given what its client printed. */
void engine_explain_failure(const struct engine *engine, struct span printed, int cancel,
                            struct error *err);

/* In whatever state it is, if it exists. */
void engine_remove_container(const struct engine *engine, const char *name);
