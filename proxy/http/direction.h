/* One direction of an HTTP/1 exchange: a message, and how far its body has come. */
#pragma once

#include "proxy/connection.h"
#include "proxy/http/message.h"

struct http_direction {
    struct http_message message;
    struct flow flow;
    bool more_chunks;
};

void http_direction_release(struct connection *conn, struct http_direction *direction);

/* Makes it ready for the next message. */
void http_direction_reset(struct connection *conn, struct http_direction *direction,
                          llhttp_type_t type);

/* `unstated_length` applies if the head says nothing of the body. */
void http_direction_begin_body(struct http_direction *direction, uint64_t unstated_length);

/* IO_DONE when all has been written. Bad chunks are a read error with `problem` set. */
enum io http_direction_copy_body(struct connection *conn, struct http_direction *direction,
                                 struct stream *from, struct stream *to);
