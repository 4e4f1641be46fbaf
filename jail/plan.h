/* What a jail is to be: plain data, which planner.h computes and a back end builds. */
#pragma once

#include "files/file_plan.h"
#include "files/layer/ticket.h"
#include "jail/ports.h"
#include "jail/wasi/module.h"

enum limit {
    LIMIT_MEMORY, /* bytes */
    LIMIT_CPUS,   /* thousandths */
    LIMIT_PIDS,
    LIMIT_COUNT,
};

struct limits {
    uint64_t of[LIMIT_COUNT]; /* 0 for none */
};

enum {
    MOST_KEPT_FDS = 64
};

struct container_plan {
    const char *engine, *image;
    char client[PATH_MAX], host_name[65];
};

/* A zeroed one is empty. */
struct plan {
    char *const *command;
    const char *workspace;
    const char *directory; /* where the command starts; in the workspace */
    struct strings environment;
    struct file_plan files;
    const struct layer_ticket *home_ticket; /* not from the planner; needed until jail_build */
    struct ports host_ports, named_ports;
    struct ports listening_ports; /* of --publish, where the jail has the host's ports */
    int kept_fds[MOST_KEPT_FDS];  /* above 2, and each only once */
    size_t kept_count;
    uint64_t timeout_ms; /* 0 for none */
    struct container_plan container;
    struct wasi_plan wasi;
    bool uses_trust_service;
    bool delegates;
    bool quiet;
};

void plan_clear(struct plan *plan);
