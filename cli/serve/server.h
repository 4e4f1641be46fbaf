/* The state of `serve`, and what its methods share. loop.c drives it. */
#pragma once

#include "cli/serve/change_work.h"
#include "cli/serve/request_reader.h"
#include "cli/serve/scopes.h"
#include "cli/serve/served_call.h"
#include "cli/serve/writer.h"

enum {
    SERVER_MOST_CALLS = 512,
    SERVER_ENDED_PROCESSES = 256,
};

/* A `wait`, or a `send` that the command has not yet taken. */
struct waiter {
    TAILQ_ENTRY(waiter) link;
    json_t *id;
    const struct served_call *served;
    uint64_t input_offset; /* that the command must reach; 0 for a `wait` */
};

/* A diff, apply or discard, which a child process does. */
struct pending_review {
    pid_t child; /* 0 if there is none */
    int pipe;
    json_t *id;
    enum change_action action;
    bool restarts;
    struct buffer parts[CHANGE_PARTS];
    size_t part; /* that is arriving */
};

struct server {
    const struct invocation *invocation;
    struct request_reader reader;
    struct writer writer;
    struct served_jail jail;
    struct scopes scopes;
    int signals;

    TAILQ_HEAD(, served_call) calls;
    size_t call_count;
    TAILQ_HEAD(, waiter) waiters;
    size_t waiter_count;
    uint64_t last_process;
    json_t *ended; /* the results of the last spawned commands, oldest first */
    struct pending_review review;

    unsigned denials_while_full;
    uint64_t dropped_denials;
    int earlier_status; /* of a jail that was replaced, unless it was 0 */
};

/* Each method returns false, with the request's fault set, or else answers now or later. */
typedef bool method_handler(struct server *server, struct request *request);

/* Answers with an empty object, and returns true. */
bool server_acknowledge(struct server *server, const struct request *request);

/* Passes the jail's events on to the client. */
struct event_listener server_listener(struct server *server);

/* Fails if commands have too much input waiting to take `more`. */
MUST_USE bool server_check_input_room(const struct server *server, struct request *request,
                                      size_t more);

/*
 * Starts a call from served_call_new, which it takes over also on failure. It adds the directory
 * and the narrowings of the request to the order.
 */
MUST_USE bool server_start_call(struct server *server, struct request *request,
                                struct served_call *served, struct call_order order);

void server_drop_call(struct server *server, struct served_call *served);
