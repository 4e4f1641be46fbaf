/*
 * A connection passes through stages: a door (the listener's protocol: HTTP proxy, SOCKS, capture
 * or DNS), then a tunnel, TLS or HTTP, then closing. Each event makes the current stage take a
 * step. A stage never calls another and never frees the connection: its step returns what comes
 * next, and driver.c carries that out.
 */
#pragma once

#include "base/compiler.h"

enum step {
    STEP_WAIT,  /* until a stream, timer or look-up has news */
    STEP_AGAIN, /* the stage's state has changed */
    STEP_CLOSE,

    /* The rest name the next stage. These are where a listener starts a connection. */
    STAGE_DOOR_PROXY,
    STAGE_DOOR_CAPTURE,
    STAGE_DOOR_DNS,
    STAGE_DOOR_HOST_PORT,
    STAGE_DOOR_PUBLISH,

    STAGE_SOCKS,
    STAGE_DIAL, /* for doors that have no handshake */
    STAGE_TUNNEL,
    STAGE_WEBSOCKET,      /* a tunnel after an upgrade that the filter has allowed */
    STAGE_TLS,            /* `inspected_name` is set; the ClientHello is in the client's `in` */
    STAGE_HTTP_PROXY,     /* the client sends CONNECT, or requests with whole URLs */
    STAGE_HTTP_CAPTURED,  /* it talks to the target, but its requests go to a parent proxy */
    STAGE_HTTP_IN_TUNNEL, /* it talks to the origin of its tunnel */
    STAGE_HTTP2,

    /*
     * Each closes the other side at once, and the named side after it has taken its last bytes.
     * A reset tells it that the other side broke off.
     */
    STAGE_CLOSE_CLIENT,
    STAGE_RESET_CLIENT,
    STAGE_CLOSE_ORIGIN,
    STAGE_RESET_ORIGIN,
};

struct connection;

struct stage {
    bool (*enter)(struct connection *conn); /* may be NULL; false closes the connection */
    enum step (*step)(struct connection *conn);
    void (*leave)(struct connection *conn); /* may be NULL; releases what `state` holds */
    size_t state_size;

    /*
     * Both or neither. While a waiting stage is idle, it is left and has no `state`. Before its
     * next step, `resume` makes a zeroed one what it was.
     */
    bool (*is_idle)(const struct connection *conn);
    void (*resume)(struct connection *conn);
};
