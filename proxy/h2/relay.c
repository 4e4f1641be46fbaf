#include "proxy/h2/relay.h"

#include "proxy/h2/session.h"
#include "proxy/h2/streams.h"
#include "proxy/origin.h"
#include "proxy/tls/failure.h"

enum {
    MOST_QUEUED_FRAMES = 2000 /* a peer could send PINGs and never read the replies */
};

static bool parse_input(struct h2_side *side)
{
    struct buffer *in = &h2_socket(side)->in;
    struct span bytes = buffer_span(in);
    bool is_valid =
        nghttp2_session_mem_recv(side->session, (const uint8_t *)bytes.data, bytes.length) >= 0;
    buffer_clear(in);
    return is_valid;
}

/* False once the peer has left, or has broken the protocol. */
static bool receive(struct h2_side *side)
{
    enum io result = IO_DONE;
    while (result == IO_DONE && parse_input(side))
        result = stream_fill(h2_socket(side));
    if (nghttp2_session_get_outbound_queue_size(side->session) > MOST_QUEUED_FRAMES)
        side->relay->fatal_reason = "a flood of frames";
    if (result == IO_DONE && side->party == H2_CLIENT && !side->relay->fatal_reason)
        side->relay->fatal_reason = "a protocol error";
    return result == IO_WAIT;
}

static bool transmit(struct h2_side *side)
{
    struct stream *socket = h2_socket(side);
    enum io result;
    bool was_full;
    do {
        if (nghttp2_session_send(side->session) != 0)
            return false;
        was_full = buffer_length(&socket->out) >= H2_MOST_QUEUED_BYTES;
        result = stream_flush(socket);
    } while (result == IO_DONE && was_full);
    return result != IO_WRITE_ERROR;
}

static bool is_over(const struct h2_side *side)
{
    return !nghttp2_session_want_read(side->session) && !nghttp2_session_want_write(side->session);
}

static void handle_origin_loss(struct h2_relay *relay)
{
    struct h2_side *origin = &relay->sides[H2_ORIGIN];
    struct refusal refusal;
    tls_explain_origin_failure(relay->conn, &refusal);
    nghttp2_session_del(origin->session);
    origin->session = NULL;
    bool was_needed = refusal.kind != REFUSAL_BAD_RESPONSE;
    for (struct h2_stream *stream = LIST_FIRST(&relay->streams), *next; stream; stream = next) {
        next = LIST_NEXT(stream, link);
        was_needed |= stream->of[H2_ORIGIN].is_open && stream->of[H2_CLIENT].is_open &&
                      !stream->of[H2_ORIGIN].has_ended;
        h2_stream_close(origin, stream, NGHTTP2_INTERNAL_ERROR, &refusal);
    }
    if (was_needed)
        gate_log_refusal(relay->conn, &refusal);
    origin_close(relay->conn);
    h2_session_send_goaway(relay);
}

static enum step end_for_fatal_reason(struct connection *conn, struct h2_relay *relay)
{
    struct refusal refusal;
    refusal_set(&refusal, REFUSAL_BAD_REQUEST, &conn->target, "HTTP/2 was ended: %s",
                relay->fatal_reason);
    gate_log_refusal(conn, &refusal);
    nghttp2_session *session = relay->sides[H2_CLIENT].session;
    if (nghttp2_session_terminate_session(session, NGHTTP2_ENHANCE_YOUR_CALM) == 0)
        nghttp2_session_send(session);
    return STAGE_CLOSE_CLIENT;
}

static enum step relay_step(struct connection *conn)
{
    struct h2_relay *relay = conn->state;
    struct h2_side *client = &relay->sides[H2_CLIENT];
    struct h2_side *origin = &relay->sides[H2_ORIGIN];
    bool has_client = receive(client);
    if (relay->fatal_reason)
        return end_for_fatal_reason(conn, relay);
    if (origin->session && !(receive(origin) && transmit(origin) && !is_over(origin)))
        handle_origin_loss(relay);
    if (conn->proxy->draining || conn->deadline.expired)
        h2_session_send_goaway(relay);
    has_client = has_client && transmit(client);
    if (origin->session && !transmit(origin)) { /* window updates for what the client got */
        handle_origin_loss(relay);
        return STEP_AGAIN;
    }
    if (relay->fatal_reason)
        return end_for_fatal_reason(conn, relay);
    if (!has_client)
        return STAGE_CLOSE_ORIGIN;
    return is_over(client) ? STAGE_CLOSE_CLIENT : STEP_WAIT;
}

static void relay_leave(struct connection *conn)
{
    struct h2_relay *relay = conn->state;
    for (size_t i = 0; i < COUNT_OF(relay->sides); i++)
        nghttp2_session_del(relay->sides[i].session);
    while (!LIST_EMPTY(&relay->streams))
        h2_stream_free(relay, LIST_FIRST(&relay->streams));
}

static bool relay_enter(struct connection *conn)
{
    struct h2_relay *relay = conn->state;
    *relay = (struct h2_relay){
        .conn = conn,
        .sides = {{.relay = relay, .party = H2_CLIENT}, {.relay = relay, .party = H2_ORIGIN}}};
    return h2_session_start(relay, H2_CLIENT) &&
           (!conn->origin || h2_session_start(relay, H2_ORIGIN));
}

const struct stage stage_http2 = {relay_enter, relay_step, relay_leave,
                                  .state_size = sizeof(struct h2_relay)};
