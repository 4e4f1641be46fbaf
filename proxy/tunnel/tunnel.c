#include "proxy/tunnel/tunnel.h"

#include "proxy/tls/layer.h"
#include "proxy/tunnel/check.h"
#include "proxy/tunnel/h2_hosts.h"

struct tunnel {
    struct flow up, down;
    struct tunnel_check check;
};

static void release_down(struct connection *conn, struct stream *to)
{
    struct flow *down = &((struct tunnel *)conn->state)->down;
    if (down->mask)
        mask_clear(down->mask);
    free(down->mask);
    flow_release(down, &conn->proxy->pipes, to);
}

static enum step refuse(struct connection *conn, const struct refusal *refusal)
{
    struct tunnel *tunnel = conn->state;
    gate_log_refusal(conn, refusal);
    release_down(conn, conn->client);
    tunnel_check_write_refusal(&tunnel->check, refusal, &conn->client->out);
    return STAGE_CLOSE_CLIENT;
}

static enum step choose_next_stage(struct connection *conn, enum check_result to,
                                   const struct check_details *details)
{
    struct tunnel *tunnel = conn->state;
    timer_stop(&conn->deadline);
    release_down(conn, conn->client);
    if (to == CHECK_INSPECT)
        return connection_set_inspected_name(conn, details->named.name) ? STAGE_TLS : STEP_CLOSE;
    if (to == CHECK_HTTP2)
        return STAGE_HTTP2;
    conn->sent_early = tunnel->check.unclear;
    tunnel->check.unclear = (struct buffer){0};
    return STAGE_HTTP_IN_TUNNEL;
}

/* The check may hold bytes back for as long as a handshake may take. */
static bool holding_too_long(struct connection *conn, enum io reading)
{
    if (!buffer_length(&conn->client->in))
        return false;
    if (!conn->deadline.handle)
        connection_set_deadline(conn, HANDSHAKE_MS);
    return reading == IO_END || (reading == IO_WAIT && conn->deadline.expired);
}

/* Relays the client's bytes as the check allows. Any result but CHECK_PASS ends this stage. */
static enum check_result copy_to_origin(struct connection *conn, enum io *result,
                                        struct check_details *details)
{
    struct tunnel *tunnel = conn->state;
    while ((*result = flow_copy(&tunnel->up, &conn->proxy->pipes, conn->client, conn->origin)) ==
           IO_DONE) {
        enum check_result outcome = tunnel_check_step(&tunnel->check, conn, details);
        if (outcome == CHECK_PASS) {
            tunnel->up.allowance = details->allowance;
            timer_stop(&conn->deadline);
            continue;
        }
        if (outcome != CHECK_NEED_MORE)
            return outcome;
        if ((*result = stream_fill(conn->client)) == IO_DONE)
            continue;
        if (!holding_too_long(conn, *result))
            break;
        refusal_set(&details->refusal, REFUSAL_STALLED, &conn->target,
                    "the handshake in the tunnel stalled");
        return CHECK_REFUSE;
    }
    return CHECK_PASS;
}

/* Whether all that the source will ever send has been passed on, however it ended. */
static bool is_finished(enum io result)
{
    return result == IO_END || result == IO_READ_ERROR;
}

static bool is_broken(const struct stream *stream)
{
    return stream->read_error || stream->write_error;
}

/*
 * When one side breaks, what it had sent is still delivered before the other is reset. Meanwhile
 * the other's own bytes are thrown away, or it could block in a write and never read.
 */
static enum step handle_ends(struct connection *conn, enum io up, enum io down)
{
    struct stream *client = conn->client;
    struct stream *origin = conn->origin;
    if (up == IO_WRITE_ERROR)
        stream_discard(client);
    if (down == IO_WRITE_ERROR)
        stream_discard(origin);
    if (up == IO_WRITE_ERROR && down == IO_WRITE_ERROR)
        return STEP_CLOSE;
    if (is_broken(origin) && is_finished(down))
        return STAGE_RESET_CLIENT;
    if (is_broken(client) && is_finished(up))
        return conn->proxy->clients_gone ? STAGE_CLOSE_ORIGIN : STAGE_RESET_ORIGIN;
    tls_pass_on_end(origin, client);
    tls_pass_on_end(client, origin);
    if (up == IO_END && down == IO_END && !conn->inspected_name)
        return STEP_CLOSE;
    if (up == IO_END && conn->proxy->clients_gone)
        return STAGE_CLOSE_ORIGIN;
    if (up == IO_END)
        stream_shut(origin);
    if (down == IO_END)
        stream_shut(client);
    return up == IO_END && down == IO_END ? STEP_CLOSE : STEP_WAIT;
}

/* An HTTP/2 server sends SETTINGS first. They are kept for the HTTP/2 stage, which may follow. */
static bool holds_back_settings(struct connection *conn)
{
    if (conn->is_opaque)
        return false;
    struct buffer *in = &conn->origin->in;
    if (!buffer_length(in) && stream_fill(conn->origin) == IO_WAIT)
        return true;
    return h2_starts_with_settings(buffer_span(in));
}

static enum step tunnel_step(struct connection *conn)
{
    struct tunnel *tunnel = conn->state;
    if (!tunnel->down.allowance && !holds_back_settings(conn))
        tunnel->down.allowance = FLOW_UNLIMITED;
    enum io down = flow_copy(&tunnel->down, &conn->proxy->pipes, conn->origin, conn->client);
    enum io up;
    struct check_details details;
    enum check_result outcome = copy_to_origin(conn, &up, &details);
    if (outcome == CHECK_PASS && !tunnel->down.allowance && (conn->is_opaque || is_finished(up))) {
        tunnel->down.allowance = FLOW_UNLIMITED;
        return STEP_AGAIN;
    }
    if (outcome == CHECK_PASS)
        return handle_ends(conn, up, down);
    return outcome == CHECK_REFUSE ? refuse(conn, &details.refusal)
                                   : choose_next_stage(conn, outcome, &details);
}

static void tunnel_leave(struct connection *conn)
{
    struct tunnel *tunnel = conn->state;
    flow_release(&tunnel->up, &conn->proxy->pipes, NULL);
    release_down(conn, NULL);
    tunnel_check_clear(&tunnel->check);
}

static bool mask_answers(struct connection *conn, enum mask_boundary boundary)
{
    const struct secrets *secrets = conn->proxy->settings.secrets;
    struct flow *down = &((struct tunnel *)conn->state)->down;
    if (!secrets || (!conn->inspected_name && boundary == BOUNDARY_TEXT) ||
        !gate_reaches_secrets_host(conn))
        return true;
    if ((down->mask = malloc(sizeof *down->mask)))
        *down->mask = (struct mask){.replacements = &secrets->replacements, .boundary = boundary};
    return down->mask;
}

static bool tunnel_enter(struct connection *conn)
{
    bool is_websocket = conn->stage == &stage_websocket;
    timer_stop(&conn->deadline);
    struct tunnel *tunnel = conn->state;
    /* A local port is granted as a whole, whatever names its traffic uses. */
    if (connection_is_local(conn) || is_websocket)
        tunnel->up.allowance = FLOW_UNLIMITED;
    if (tunnel->up.allowance || !gate_inspects(conn, &conn->target.host))
        tunnel->down.allowance = FLOW_UNLIMITED;
    return mask_answers(conn, is_websocket ? BOUNDARY_WEBSOCKET_FRAME : BOUNDARY_TEXT);
}

/* Nothing is left to check, and no bytes are on their way. */
static bool is_idle(const struct connection *conn)
{
    const struct tunnel *tunnel = conn->state;
    return tunnel->up.allowance == FLOW_UNLIMITED && tunnel->down.allowance == FLOW_UNLIMITED &&
           !tunnel->up.in_pipe && !tunnel->down.in_pipe && !tunnel->down.mask;
}

static void resume(struct connection *conn)
{
    struct tunnel *tunnel = conn->state;
    tunnel->up.allowance = tunnel->down.allowance = FLOW_UNLIMITED;
}

const struct stage stage_tunnel = {tunnel_enter,          tunnel_step, tunnel_leave,
                                   sizeof(struct tunnel), is_idle,     resume};
const struct stage stage_websocket = {tunnel_enter,          tunnel_step, tunnel_leave,
                                      sizeof(struct tunnel), is_idle,     resume};
