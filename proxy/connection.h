/* One client's connection: what all its stages share. driver.h makes, advances and frees it. */
#pragma once

#include "proxy/client_group.h"
#include "proxy/stage.h"
#include "proxy/state.h"

enum {
    HANDSHAKE_MS = 10000,
    MOST_HEAD_BYTES = 64 * 1024,
};

/* What the dialler is to reach. */
enum reach {
    REACH_TUNNEL,
    REACH_PLAIN_HTTP,
    REACH_HTTPS, /* for a request with an https:// URL: the proxy itself speaks TLS */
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
    void *state;        /* the stage's own; starts zeroed */
    struct waker waker; /* makes the stage take a step, which may free the connection */
    struct timer deadline;
    struct stream *client, *origin;
    struct dial *dial;
    /* The start of the first request line, if a tunnel relayed it before it recognised HTTP. */
    struct buffer sent_early;

    /* The client's request, in one form for all doors, and the decisions on it. */
    const char *via;
    struct endpoint target;
    struct ip address;
    bool is_opaque;      /* it has relayed bytes that the request filter did not see */
    bool stays_in_jail;  /* the target is on the client's own loopback */
    bool forwards_http;  /* requests go to the parent itself, with no tunnel */
    bool redials_parent; /* the next dial is to the same parent, for another login */
    enum reach reach;
    enum consent consent;
    unsigned pid, ppid, call;   /* as in base/process.h */
    struct client_group *group; /* NULL for the jail's own clients */
    char *exe;
    char *rule;
    struct strings inner_hosts;     /* other hosts named in the tunnel */
    char *inspected_name;           /* the TLS server name, if TLS is inspected */
    struct refusal *origin_failure; /* if set, every request gets this answer */
    struct question *question;
    uint64_t opened_at;
    struct connection_progress {
        uint64_t up, down; /* what progress records have told */
        uint64_t seen;     /* both ways, at the last look */
        uint64_t told_at;
        bool is_moving; /* it was at that time, so a last few bytes are worth a record */
        bool is_open;   /* in the log */
    } progress;

    struct parent *parent; /* its own copy; NULL for a direct connection */
    struct {
        enum login kind;
        unsigned tried; /* a bit for each kind that has failed for this request */
        char *field;    /* the value of the next Proxy-Authorization */
    } login;
};

/* Whether it joins two ends on this machine that no rule separates. */
bool connection_is_local(const struct connection *conn);

/* The network that its client is in. */
const struct client_network *connection_clients(const struct connection *conn);

struct client_socket connection_client_socket(const struct connection *conn);

/* Copies `parent`, which may be NULL. False if memory ran out. */
bool connection_set_parent(struct connection *conn, const struct parent *parent);

/* Marks the connection as inspected under this TLS server name. */
MUST_USE bool connection_set_inspected_name(struct connection *conn, const char *name);

/* Sets `deadline.expired` after that time. Entering a stage does not stop it. */
void connection_set_deadline(struct connection *conn, uint64_t milliseconds);
