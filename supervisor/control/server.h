/* Serves the control socket of one jail. */
#pragma once

#include "jail/jail.h"
#include "supervisor/control/command_questions.h"
#include "supervisor/control/delegation.h"
#include "supervisor/control/event_stream.h"
#include "supervisor/control/judge.h"
#include "supervisor/control/live.h"

#include <jansson.h>
#include <sys/queue.h>

/* A zeroed one has not begun. */
struct control {
    struct live *live;
    struct jail *jail;
    const struct secrets *secrets;
    const char *command;
    const struct plan *plan;
    json_t *terminals; /* devices that the jail has been given, at launch or by exec */
    const struct project *project;
    char name[80];
    int listener, saved_status;
    uint64_t saved_total; /* of the counts in that file */
    struct watch *watch;
    struct timer pause;
    struct judge judge;
    struct command_questions commands;
    struct event_stream *events; /* or NULL */
    struct calls calls;
    struct delegation delegation;
    LIST_HEAD(, caller) callers;
};

/* Makes the socket, which a confined process could not. Set the first five fields before. */
MUST_USE bool control_open(struct control *control, const struct service *service,
                           struct error *err);

/* Once there is a loop. */
MUST_USE bool control_begin(struct control *control, struct error *err);

/* Once the jail is complete. */
void control_serve_delegation(struct control *control);

/* Call when the jail has gone. Those who asked it to stop learn it when this process exits. */
void control_end(struct control *control);
