/*
 * The jail of `serve`: an ordinary run in a child process, whose workload only waits for the end of
 * its input. So the client's bytes reach no process that holds the jail's network or its CA.
 */
#pragma once

#include "cli/call.h"
#include "cli/commands.h"
#include "cli/serve/stderr_relay.h"

struct served_jail {
    const struct invocation *invocation;
    char name[80];
    /* Each is NULL, or completes "is not available ". Without calls, the workload starts commands.
     */
    const char *lacks_calls, *lacks_narrowing;
    bool is_unconfined;  /* and then it has no control socket */
    int64_t deadline_ms; /* of --timeout, or 0 */
    unsigned starts;
    struct stderr_relay errors;

    pid_t supervisor; /* 0 while there is no jail */
    int workload;     /* a socket, which ends when the supervisor does */
    int control, events;
    struct buffer event_bytes;
    json_t *changes; /* the control requests that a new jail must repeat */
    bool has_lost_changes;
};

/* Decides what stays the same for every start. Clear it also after a failure. */
MUST_USE bool served_jail_prepare(struct served_jail *jail, const struct invocation *invocation,
                                  struct error *err);

/* Gives up if `interruption` becomes readable. If the run has said why it failed, `err` is empty.
 */
MUST_USE bool served_jail_start(struct served_jail *jail, int interruption, struct error *err);

/* Sends a control request, which it releases. Returns the reply, or NULL. */
MUST_USE json_t *served_jail_ask(struct served_jail *jail, json_t *request, struct error *err);

/* Like call_start. */
void served_jail_call(struct served_jail *jail, struct call *call, const struct call_order *order);

/* After a call was cut off: whether that is because the jail is ending. It may wait a moment. */
bool served_jail_is_ending(const struct served_jail *jail);

struct event_listener {
    void (*hear)(void *context, const char *kind, json_t *event); /* "denial" or "question" */
    void *context;
};

/* Passes on the events that have come. */
void served_jail_read_events(struct served_jail *jail, struct event_listener listener);

/* Ends the jail, if there is one, and waits. Returns the run's exit status. */
int served_jail_stop(struct served_jail *jail, struct event_listener listener);

void served_jail_clear(struct served_jail *jail);
