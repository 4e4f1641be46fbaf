/*
 * What a back end offers. The calls come in this order, and the workload runs only after every
 * one before jail_launch has succeeded.
 */
#pragma once

#include "jail/backend.h"
#include "jail/plan.h"
#include "jail/probe_report.h"
#include "jail/write_notify.h"
#include "proxy/proxy.h"

struct jail;

struct jail_outcome {
    int status;                /* for sandy-net to exit with */
    const char *limit_reached; /* the option, or NULL */
    bool interrupted;          /* that was Ctrl-C, and a shell above is waiting to hear so */
};

/* What the native back end can do on this machine. */
const struct backend *jail_backend(void);

/* The one that --backend names. The planner refuses it if it cannot run here. */
const struct backend *jail_backend_for(const struct config *config);

/* False only if this machine offers no isolation at all, whatever the project and options. */
MUST_USE bool jail_is_possible(struct error *err);

/* For `doctor`. It may use the project's folder. */
void jail_probe(struct probe_report *report, const struct project *project);

/* A back end that starts sandy-net anew inside the jail gives this first; main calls jail_enter. */
#define JAIL_ENTRY_WORD "--enter-jail"
int jail_enter(char *const *words);

/*
 * Starts what needs no plan, which then goes on while that is made. No child process, thread or
 * event loop may exist yet: limits may move this process to a new cgroup.
 */
MUST_USE struct jail *jail_create(const struct backend *backend, struct limits limits,
                                  struct error *err);

/* Starts building. Still no thread or event loop may exist. */
MUST_USE bool jail_build(struct jail *jail, const struct plan *plan, struct recorder log,
                         struct error *err);

/* Usable from the launch until the jail is destroyed. */
struct client_network jail_network(struct jail *jail);

/* What its proxy must ask of clients, or NULL if only the jail can reach that. */
const char *jail_token(const struct jail *jail);

/*
 * Waits until the jail is complete, and gives its sockets to the proxy. `handles` are for the file
 * guard, and stay the jail's to close.
 */
MUST_USE bool jail_await(struct jail *jail, struct proxy *proxy,
                         struct write_notify_handles *handles, struct error *err);

struct jail_events {
    struct waker ended;  /* the workload and all that it started are gone */
    struct waker reload; /* SIGUSR1 */
};

MUST_USE bool jail_launch(struct jail *jail, uv_loop_t *loop, struct jail_events events,
                          struct error *err);

/* Sends TERM to everything in the jail, and KILL two seconds later. */
void jail_stop(struct jail *jail);

/* The devices of the terminals that the workload can use; 0 where there is none. */
enum {
    JAIL_TERMINALS = 4
};
const dev_t *jail_terminals(const struct jail *jail);

/* Has the jail serve the call of jail/call_protocol.h at the other end of `caller`. */
void jail_exec(struct jail *jail, int caller, unsigned number);

/* Ends whatever is left. After it, nothing in the jail can change a file. */
void jail_end(struct jail *jail);

/* After jail_end: delivers the remaining output. */
struct jail_outcome jail_finish(struct jail *jail);

/* After jail_finish, or with NULL. Waits until the kernel has taken the jail's mounts down. */
void jail_free(struct jail *jail);
