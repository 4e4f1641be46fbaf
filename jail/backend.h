/*
 * What a back end declares about itself. The planner and the supervisor ask this, and never which
 * back end it is.
 */
#pragma once

#include "conf/options.h"
#include "files/file_backend.h"

struct refused_option {
    enum option_id id;
    const char *reason; /* completes "--NAME is not available " */
};

/* A service of the host that verifies certificates for programs. A jail gets it with --trustd. */
struct trust_service {
    const char *bundle;  /* the file of CAs that programs are pointed at without it */
    const char *warning; /* shown with it */
};

struct launcher;
struct plan;
struct plan_inputs;

struct backend {
    struct file_backend files;
    const char *unavailable; /* if set, it cannot run here; completes "is not available " */

    /* If set, it takes no other option of `run`. The list ends in OPTION_COUNT. */
    const enum option_id *supported_options;
    const struct refused_option *refused_options; /* ends in a NULL reason; or NULL */

    /* Each is NULL if the back end has the ability, and otherwise completes "is not available ". */
    const char *lacks_network;      /* the workload cannot reach even the proxy */
    const char *lacks_own_ports;    /* the jail shares the host's loopback */
    const char *lacks_live_changes; /* a running jail takes no new port and no `exec` */

    bool can_keep_fds;         /* the workload can get descriptors above 2 */
    bool routes_only_loopback; /* so names must resolve to addresses there */
    bool can_judge_commands;

    /* For --allow-namespaces; NULL if it never can. `lack` completes the same words. */
    bool (*can_nest_namespaces)(struct error *lack);

    const struct trust_service *trust_service; /* or NULL */
    const char *weaknesses;                    /* on this machine, for the start record; or NULL */
    const char *publish_warning;               /* shown if a port is published; or NULL */
    bool has_profile;                          /* `sandy-net profile` needs no --os */

    /* The planner's last step, for what only this back end needs or refuses; or NULL. */
    bool (*finish_plan)(struct plan *plan, const struct plan_inputs *inputs, struct error *err);

    /* NULL if the jail is the system's own. See jail/linux/launcher.h. */
    const struct launcher *launcher;
};
