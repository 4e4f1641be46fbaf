/* Speaks to a parent proxy over a connection that the dialler has made. */
#pragma once

#include "proxy/connection.h"
#include "proxy/dial/result.h"
#include "proxy/gate/refusal.h"
#include "proxy/http/message.h"
#include "proxy/io/task.h"

/* A zeroed handshake has not begun. Must not move once it has. */
struct parent_handshake {
    enum {
        HANDSHAKE_STARTING,
        HANDSHAKE_AWAITING_TICKET,
        HANDSHAKE_AWAITING_RESPONSE,
        HANDSHAKE_AWAITING_METHOD,
        HANDSHAKE_AWAITING_LOGIN,
        HANDSHAKE_AWAITING_REPLY,
    } phase;
    struct stream *stream;
    struct task *ticket;
    struct http_message response;
};

/* Gets as far as a tunnel to the target or, with `forwards_http`, as being ready for requests. */
enum dial_result parent_handshake_step(struct parent_handshake *handshake, struct connection *conn,
                                       struct refusal *refusal);

void parent_handshake_clear(struct parent_handshake *handshake);

/* Appends the Proxy-Authorization field, if this request needs one. */
void parent_write_login(struct connection *conn, struct buffer *out);

/* For a response that is not success: DIAL_AGAIN if another login may do, else DIAL_REFUSED. */
enum dial_result parent_judge_failure(struct connection *conn, const struct http_message *response,
                                      struct refusal *refusal);

/* Sets a refusal whose text starts by naming the parent. Returns DIAL_REFUSED. */
enum dial_result parent_refuse(const struct connection *conn, enum refusal_kind kind,
                               struct refusal *refusal, const char *format, ...) PRINTF_LIKE(4, 5);
