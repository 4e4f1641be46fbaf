/* The records of a baseline, and the file in a layer that keeps them. */
#pragma once

#include "files/apply/changes.h"
#include "files/apply/fingerprint.h"

/* What the host had at a path. */
struct host_state {
    char stamp[80]; /* "MODE INODE CHANGE-TIME", with zeros if absent; words if unknown */
    struct fingerprint content; /* not always taken */
    struct fingerprint place; /* what the content belongs to: an index's HEAD, or else the folder */
};

#define HOST_STATE_UNKNOWN ((struct host_state){.stamp = "unknown"})

/* Without fingerprints. */
struct host_state host_state_of(const struct change *change);

struct fingerprint host_state_place(struct fingerprint_source *host, const struct change *change);

bool host_state_is_known(const struct host_state *state);
mode_t host_state_mode(const struct host_state *state);

/* `states` maps paths to states. These fail with errno set. The first state for a path stays. */
MUST_USE bool host_states_add(struct map *states, const char *path, const struct host_state *state);
MUST_USE bool host_states_load(struct map *states, int layer);
MUST_USE bool host_states_store(const struct map *states, int layer);

void host_states_remove(struct map *states, const char *path);
void host_states_clear(struct map *states);
