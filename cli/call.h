/*
 * One command in a running jail, as its caller sees it. Only call_announce and call_finish wait,
 * and only for the supervisor's answers, so one process can have many calls at once.
 */
#pragma once

#include "base/error.h"
#include "base/list.h"
#include "conf/project.h"
#include "jail/call_protocol.h"

#include <jansson.h>

/* Borrows all that it names. */
struct call_order {
    struct strings command;
    const char *directory;     /* absolute; NULL for the one where the jail's command started */
    bool needs_directory;      /* or else it is only used if the jail has it */
    struct strings set, unset; /* NAME=VALUE, and NAME */
    bool empties_environment;  /* before those */
    uint64_t timeout_ms;       /* 0 for none */
    bool is_background;        /* it and all that it starts outlive the call */

    bool has_terminal; /* a new one, in the place of the streams */
    uint16_t rows, columns;
    /* Pipes, connected Unix sockets or terminals: any other file could be opened anew. */
    int streams[CALL_STREAMS];
    bool is_closed[CALL_STREAMS];

    /* An array of objects, or NULL; conf/narrowing.h has their keys. */
    json_t *narrowings;
    const struct project *project; /* for their relative paths and ~ */
    json_t *extras;                /* more members for the request to the supervisor, or NULL */
};

struct call {
    int socket;   /* when it is readable, use call_hear */
    int terminal; /* the master side, once CALL_REPORT_TERMINAL has been heard; else -1 */
    int control;
    unsigned number;             /* as in the log, or 0 */
    bool is_accepted, is_simple; /* by the supervisor; or by one of release 0.2.0 */
    bool has_started, has_ended;
    struct call_report end;
    int64_t began_ms, ended_ms;
};

#define CALL_NONE ((struct call){.socket = -1, .terminal = -1, .control = -1})

/*
 * Takes over a new connection to the jail's control socket. Real values of the jail's secrets are
 * replaced in the order's words. After a failure the call has ended, and its result says why.
 */
bool call_announce(struct call *call, int control, const struct call_order *order);

/* After call_announce. From here on the command may be running. */
bool call_start(struct call *call, const struct call_order *order);

/* The part of call_announce that replaces them, if the supervisor's `reply` counts any `secrets`.
 */
MUST_USE bool call_replace_secrets(int control, json_t *reply, const struct call_order *order,
                                   struct error *err);

/* Ends a call that never got that far. */
void call_fail(struct call *call, const struct error *err);

/* Takes one report. If the jail has gone, that is CALL_REPORT_ENDED with an error. */
enum call_report_type call_hear(struct call *call);

/* To the command's process group. */
void call_signal(const struct call *call, int number);

/*
 * After the end. Lets daemons stay, and returns the object of `exec --result`, or NULL if memory
 * ran out. Without `with_records` that lacks the denials, and the supervisor is not asked.
 */
MUST_USE json_t *call_finish(struct call *call, bool with_records);

/* Without call_finish before, this kills all that the command has started. */
void call_close(struct call *call);

/* Fails, naming it, if a narrowing is invalid or allows what those before it or the jail do not. */
MUST_USE bool call_check_narrowings(int control, json_t *narrowings, const struct project *project,
                                    struct error *err);
