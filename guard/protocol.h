/* What passes between the supervisor and the file guard. */
#pragma once

#include "audit/logfile.h"
#include "base/codec.h"
#include "base/self_exec.h"
#include "files/layer/run_layers.h"
#include "jail/write_notify.h"

/* The guard's descriptors. */
enum {
    GUARD_ORDERS = SELF_EXEC_FIRST_FD, /* from the supervisor; each is answered with an error */
    GUARD_EVENTS,   /* for the log; see event_is_awaited for those that are answered with a byte */
    GUARD_REQUESTS, /* see base/file_broker.h */
    GUARD_PEER,     /* these two are a struct unlisted_calls */
    GUARD_REPORTS,
    GUARD_FD_END,
};

/* The first order is the plan, which needs no name. */
enum guard_order {
    ORDER_WATCH,   /* the command is about to start; the handles follow */
    ORDER_FINISH,  /* the jail is empty */
    ORDER_ABANDON, /* the same, but the command never started */
};

/* All that the guard is told. It holds no secret. */
struct guard_plan {
    struct project project;
    const char *run;
    const char *logs[2]; /* that the supervisor writes; the second may be empty */
    struct retention retention;
    struct strings settings; /* the files that a reload reads */

    bool has_jail; /* without one, the rest is unused */
    struct file_plan files;
    struct run_layers layers;
    int command_questions; /* only with command rules; see jail/commands/question.h */
};

/* What is received borrows from `message`. Failure leaves errno set, here and below. */
MUST_USE bool guard_plan_send(int socket, struct guard_plan *plan);
MUST_USE bool guard_plan_receive(int socket, struct codec *message, struct guard_plan *plan);

MUST_USE bool guard_handles_send(int socket, struct write_notify_handles handles);
MUST_USE bool guard_handles_receive(int socket, struct write_notify_handles *handles);
