/* What a call may do, from its narrowings and those of the inner jail that it lies in. */
#pragma once

#include "files/narrowed.h"
#include "jail/plan.h"
#include "proxy/client_group.h"

#include <jansson.h>

/* What the jail itself allows just now. */
struct jail_limits {
    const struct policy *policy;
    const struct config *config;
    const struct view *view;
    struct ports host_ports;
    const struct file_plan *files;
};

/* A zeroed one is empty. */
struct call_limits {
    struct client_group *clients;
    struct narrowed own, all;
    struct ports host_ports;
    struct strings hosts; /* the rules of the last narrowing that lists any */
};

/*
 * `parent` may be NULL. If `is_strict`, a narrowing fails for what it allows in vain; otherwise
 * only for a path that it could never write. Clear the limits also after a failure.
 */
MUST_USE bool call_limits_read(struct call_limits *limits, json_t *narrowings,
                               const struct jail_limits *jail, const struct call_limits *parent,
                               bool is_strict, struct error *err);

void call_limits_clear(struct call_limits *limits);
