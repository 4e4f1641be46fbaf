/* The policy, the audit log, the file guard, the event loop and the proxy, started and ended in the
 * right order. */
#pragma once

#include "conf/project.h"
#include "guard/client.h"
#include "proxy/io/watch.h"
#include "proxy/proxy.h"
#include "supervisor/pac_file.h"

struct service {
    const struct config *config;
    const struct project *project;
    const struct policy *rules; /* the policy in force */
    struct audit audit;
    struct event start;   /* the caller may add to it */
    char *const *command; /* with the next, only for --record args */
    struct strings secret_values;
    uint64_t opened_at_ns;
    struct guard guard; /* the caller starts it */
    struct watch *guard_watch;
    bool has_lost_guard;
    uv_loop_t loop;
    bool has_loop, woken;
    struct timer counts_due;
    unsigned ticks; /* of that timer */
    struct proxy *proxy;
    struct pac_file pac;
    const char *limit_reached; /* the option, for the last record and the summary */
    /*
     * Set by the caller. Until then a value may stand where its name, host or file belongs, as
     * after --secret TOKEN=$TOKEN, so neither those settings nor a complaint about them is logged.
     */
    bool has_checked_secrets;
};

struct retention service_log_retention(const struct config *config);

/* Builds the policy and opens the log. Makes no thread or loop. */
MUST_USE bool service_open(struct service *service, const struct config *config,
                           const struct project *project, struct error *err);

/* After the jail has been started, so that the workload keeps the user's own limits and signals. */
void service_prepare_process(void);

/* `level`, unless NULL, is recorded in the place of the option. */
MUST_USE bool service_log_start(struct service *service, const char *level, struct error *err);

/*
 * After the start has been logged: gives the guard its plan, of which this fills in all that is not
 * about a jail or a reload, and confines this process. No thread may exist. If only the confinement
 * fails, `unconfined` gets a text.
 */
MUST_USE bool service_confine(struct service *service, struct guard_plan *plan,
                              struct error *unconfined, struct error *err);

/* Makes the loop and the proxy. Of `own`, the clients, token, CA and secrets count. */
MUST_USE bool service_start(struct service *service, struct proxy_settings own, struct error *err);

/* From here on, service_wait returns if the guard dies, with `has_lost_guard` set. */
MUST_USE bool service_watch_guard(struct service *service, struct error *err);

/* Builds a policy from `config` and swaps it in. On failure nothing changes. */
MUST_USE bool service_replace_policy(struct service *service, const struct config *config,
                                     struct error *err);

/* Runs the loop until the stopper is woken, or for `most_ms` unless that is 0; false then. */
bool service_wait(struct service *service, uint64_t most_ms);
struct waker service_stopper(struct service *service);

/* Ends the proxy and the loop, if they were started. */
void service_stop(struct service *service);

/* Reports `failure` if there was one, logs the end, prints the summary, and returns the status. */
int service_close(struct service *service, int status, const struct error *failure);

enum {
    OWN_NAME_SIZE = 9
};

/* That of --name, or else the start of the run's id, in `own`. */
const char *service_name(const struct service *service, char own[OWN_NAME_SIZE]);
