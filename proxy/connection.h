/*
 * One client's connection, as it passes through stages: a door, then HTTP or a tunnel, then its
 * end. Every event just makes the current stage take a step. Stages never free the connection;
 * they say so in their result, so there is one close path.
 */
#pragma once

#include "proxy/state.h"

enum {
    HANDSHAKE_MS = 10000,
    MOST_HEAD_BYTES = 64 * 1024,
};

enum step {
    STEP_WAIT,
    STEP_AGAIN, /* the stage or its state has changed */
    STEP_CLOSE,
};

struct connection;

struct stage {
    enum step (*step)(struct connection *conn);
    void (*leave)(struct connection *conn); /* releases what `state` holds; may be NULL */
    size_t state_size;
};

/* What the dialler is to reach. */
enum reach {
    REACH_TUNNEL,
    REACH_PLAIN_HTTP,
    REACH_HOST_PORT,
    REACH_JAIL_PORT,
};

enum consent {
    CONSENT_UNNEEDED,
    CONSENT_PENDING,
    CONSENT_GIVEN,
    CONSENT_REFUSED,
    CONSENT_TO_REVIEW, /* the policy has changed meanwhile */
};

struct connection {
    LIST_ENTRY(connection) link;
    struct proxy *proxy;
    const struct stage *stage;
    void *state; /* the stage's own; starts zeroed */
    struct timer deadline;
    struct stream *client, *origin;
    struct dial *dial;

    /* The request, the same from every door, and what became of it. */
    const char *via;
    struct endpoint target;
    struct ip address;
    bool is_opaque; /* bytes have passed that are no judged requests */
    enum reach reach;
    enum consent consent;
    unsigned pid;
    char *exe;
    char *rule;
    struct strings inner_hosts;       /* the others that were named inside the tunnel */
    char *site;                       /* with inspected TLS, the name that both sides certify */
    struct refusal *standing_refusal; /* the answer to every request, if the origin has failed */
    struct question *question;
    uint64_t opened_at;

    const struct parent *parent;       /* NULL for a direct connection */
    const struct policy *parent_owner; /* a reference to the policy that `parent` points into */
    bool forwards_http;                /* the origin stream leads to the parent, not through it */
    bool negotiated;
    char *parent_login;
};

/* Takes over `fd`, also on failure. */
MUST_USE struct connection *connection_new(struct proxy *proxy, int fd, const struct stage *door);

struct client_socket connection_client_socket(const struct connection *conn);

/* Fills in `pid` and `exe`, where they can be known. */
void connection_find_process(struct connection *conn);

/* `parent` is NULL, or part of the policy in force. */
void connection_set_parent(struct connection *conn, const struct parent *parent);

/* Steps until the stage has to wait. May close the connection. */
void connection_advance(struct connection *conn);

struct waker connection_waker(struct connection *conn);

/* Sets `deadline.expired` after that time. Entering a stage does not stop it. */
void connection_set_deadline(struct connection *conn, uint64_t milliseconds);

/* Frees the current stage's state and moves on. The caller returns the result at once. */
MUST_USE enum step connection_enter(struct connection *conn, const struct stage *stage);

/* Hands over the origin's stream, if there is one, and logs that its use has ended. */
MUST_USE struct stream *connection_take_origin(struct connection *conn);
void connection_drop_origin(struct connection *conn);

void connection_close(struct connection *conn);

/* Closes it before its time. If bytes of the client are lost, resets the origin and logs that. */
void connection_cut(struct connection *conn);
