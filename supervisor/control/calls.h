/* The calls of one jail: their numbers and inner jails, and the records that their callers are
 * owed. */
#pragma once

#include "jail/jail.h"
#include "supervisor/control/live.h"

#include <jansson.h>
#include <sys/queue.h>

struct call_entry;

/* A zeroed one has not begun. Set the first five fields before that. */
struct calls {
    struct live *live;
    struct jail *jail;
    const struct plan *plan;
    /* Gets the listener of an inner jail that may delegate, and -1 when that jail has ended. */
    void (*on_delegation_socket)(void *context, struct call_entry *call, int listener);
    void *context;

    struct ports host_ports; /* with those that were added later */
    unsigned last_number;
    struct audit_observer observer;
    LIST_HEAD(, call_entry) open; /* changed only under the audit log's lock */
};

void calls_begin(struct calls *calls);

/* For a caller of release 0.2.0, whose own connection goes to the jail. Returns the number, or 0.
 */
MUST_USE unsigned calls_log_start(struct calls *calls, const char *program, struct error *err);

/* Starts one for a request of the control socket. `socket` becomes the caller's end. */
MUST_USE struct call_entry *calls_start(struct calls *calls, json_t *request, int *socket,
                                        struct error *err);

/* The same for a delegated run, asked for in `parent`, or in the jail itself. */
MUST_USE struct call_entry *calls_delegate(struct calls *calls, struct call_entry *parent,
                                           json_t *request, int *socket, struct error *err);

/* Fails as calls_delegate would for these narrowings. */
MUST_USE bool calls_check_narrowings(const struct calls *calls, json_t *narrowings,
                                     struct error *err);

unsigned calls_number(const struct call_entry *call);

/* Adds `denials`, and if there are any, `errors` and `denials_omitted`. */
void calls_report(struct calls *calls, struct call_entry *call, json_t *reply);

/* Once its caller has gone. `call` may be NULL. */
void calls_forget(struct call_entry *call);

/* Once all callers have. */
void calls_end(struct calls *calls);
