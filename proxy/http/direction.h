/* One direction of an HTTP/1 exchange: a message, and how far its body has come. */
#pragma once

#include "proxy/connection.h"
#include "proxy/http/message.h"

struct half {
    struct http_message message;
    struct flow flow;
    bool more_chunks;
};

void half_release(struct connection *conn, struct half *half);

/* Makes it ready for the next message. */
void half_renew(struct connection *conn, struct half *half, llhttp_type_t type);

/* `unstated_length` applies if the head says nothing of the body. */
void half_begin_body(struct half *half, uint64_t unstated_length);

/* IO_DONE when all has been written. Bad chunks are a read error with `problem` set. */
enum io half_pump_body(struct connection *conn, struct half *half, struct stream *from,
                       struct stream *to);
