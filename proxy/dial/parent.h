/* Speaks to a parent proxy over a connection that the dialler has made. */
#pragma once

#include "proxy/dial/parent_login.h"
#include "proxy/io/task.h"

/* A zeroed handshake has not begun. Must not move once it has. */
struct parent_handshake {
    enum {
        HANDSHAKE_STARTING,
        HANDSHAKE_AWAITING_TOKEN,
        HANDSHAKE_AWAITING_RESPONSE,
        HANDSHAKE_SKIPPING_BODY,
        HANDSHAKE_AWAITING_METHOD,
        HANDSHAKE_AWAITING_LOGIN,
        HANDSHAKE_AWAITING_REPLY,
    } phase;
    struct stream *stream;
    struct task *token;
    bool expects_challenge;
    struct buffer challenge;
    struct http_message response;
};

/*
 * Gets as far as a tunnel to the target or, with `forwards_http`, as being ready for requests.
 * DIAL_AGAIN asks for a new connection to the same parent.
 */
enum dial_result parent_handshake_step(struct parent_handshake *handshake, struct connection *conn,
                                       struct refusal *refusal);

/* Leaves it zeroed. */
void parent_handshake_clear(struct parent_handshake *handshake);
