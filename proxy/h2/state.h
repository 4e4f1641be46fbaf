/* What the parts of the HTTP/2 stage share. */
#pragma once

#include "proxy/http/filter.h"

#include <nghttp2/nghttp2.h>

enum {
    H2_MOST_STREAMS = 100,
    H2_MOST_STREAMS_IN_ALL = 2048,
    /* A stream starts with a narrow window, and gets a wide one if it is busy and one is free. */
    H2_NARROW_WINDOW = 64 * 1024,
    H2_WIDE_WINDOW = 2 << 20,
    H2_MOST_WIDE_WINDOWS = 48,
    H2_CONNECTION_WINDOW = 16 << 20,
    H2_MOST_QUEUED_BYTES = 256 * 1024, /* for the socket */
};

enum h2_party {
    H2_CLIENT,
    H2_ORIGIN,
};

/* The client's or the origin's part of a stream, with what it sent that is not yet passed on. */
struct h2_stream_part {
    int32_t id;
    bool is_open;
    struct http_message fields; /* the block that is arriving, or the trailers */
    struct buffer body;
    size_t window_owed;
    uint64_t body_bytes;
    bool has_head, has_ended, end_was_sent, is_wide;
};

struct h2_stream {
    LIST_ENTRY(h2_stream) link;
    struct h2_stream_part of[2];
    struct request request;
    unsigned interim_responses;
    size_t droppable_bytes; /* of a refused upload, before the stream is reset */
    bool wants_no_body, is_grpc;
};

/* The user data of a session. */
struct h2_side {
    struct h2_relay *relay;
    enum h2_party party;
    nghttp2_session *session; /* NULL for an origin that has gone */
    struct h2_stream *recent;
    unsigned continuations;
};

struct h2_relay {
    struct connection *conn;
    struct h2_side sides[2];
    LIST_HEAD(, h2_stream) streams;
    uint64_t resets_expire_at; /* when the client's resets stop counting toward the limit */
    const char *fatal_reason;  /* why the connection has to end */
    bool is_closing;
};

static inline struct stream *h2_socket(const struct h2_side *side)
{
    return side->party == H2_CLIENT ? side->relay->conn->client : side->relay->conn->origin;
}
