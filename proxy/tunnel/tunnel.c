#include "proxy/tunnel/tunnel.h"

#include "proxy/tls/layer.h"
#include "proxy/tunnel/h2_watch.h"
#include "proxy/tunnel/screen.h"

struct tunnel {
    struct flow up, down;
    struct screen screen;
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
    screen_write_refusal(&tunnel->screen, refusal, &conn->client->out);
    return STAGE_CLOSE_CLIENT;
}

static enum step hand_over(struct connection *conn, enum screening to,
                           const struct finding *finding)
{
    struct tunnel *tunnel = conn->state;
    timer_stop(&conn->deadline);
    release_down(conn, conn->client);
    if (to == SCREEN_INSPECT)
        return connection_set_site(conn, finding->named.name) ? STAGE_TLS : STEP_CLOSE;
    if (to == SCREEN_HTTP2)
        return STAGE_HTTP2;
    conn->sent_early = tunnel->screen.unclear;
    tunnel->screen.unclear = (struct buffer){0};
    return STAGE_HTTP_IN_TUNNEL;
}

/* The screen may hold bytes back for as long as any handshake may take. */
static bool holding_too_long(struct connection *conn, enum io reading)
{
    if (!buffer_length(&conn->client->in))
        return false;
    if (!conn->deadline.handle)
        connection_set_deadline(conn, HANDSHAKE_MS);
    return reading == IO_END || (reading == IO_WAIT && conn->deadline.expired);
}

/* Relays the client's bytes as the screen allows. Unless SCREEN_PASS, the tunnel ends here. */
static enum screening pump_up(struct connection *conn, enum io *result, struct finding *finding)
{
    struct tunnel *tunnel = conn->state;
    while ((*result = flow_pump(&tunnel->up, &conn->proxy->pipes, conn->client, conn->origin)) ==
           IO_DONE) {
        enum screening screening = screen_step(&tunnel->screen, conn, finding);
        if (screening == SCREEN_PASS) {
            tunnel->up.allowance = finding->allowance;
            timer_stop(&conn->deadline);
            continue;
        }
        if (screening != SCREEN_NEED_MORE)
            return screening;
        if ((*result = stream_fill(conn->client)) == IO_DONE)
            continue;
        if (!holding_too_long(conn, *result))
            break;
        refusal_set(&finding->refusal, REFUSAL_STALLED, &conn->target,
                    "the handshake in the tunnel stalled");
        return SCREEN_REFUSE;
    }
    return SCREEN_PASS;
}

/* Whether all that the source will ever send has been passed on, however it ended. */
static bool is_spent(enum io result)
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
static enum step settle(struct connection *conn, enum io up, enum io down)
{
    struct stream *client = conn->client;
    struct stream *origin = conn->origin;
    if (up == IO_WRITE_ERROR)
        stream_discard(client);
    if (down == IO_WRITE_ERROR)
        stream_discard(origin);
    if (up == IO_WRITE_ERROR && down == IO_WRITE_ERROR)
        return STEP_CLOSE;
    if (is_broken(origin) && is_spent(down))
        return STAGE_RESET_CLIENT;
    if (is_broken(client) && is_spent(up))
        return conn->proxy->clients_gone ? STAGE_CLOSE_ORIGIN : STAGE_RESET_ORIGIN;
    tls_pass_on_end(origin, client);
    tls_pass_on_end(client, origin);
    if (up == IO_END && down == IO_END && !conn->site)
        return STEP_CLOSE;
    if (up == IO_END && conn->proxy->clients_gone)
        return STAGE_CLOSE_ORIGIN;
    if (up == IO_END)
        stream_shut(origin);
    if (down == IO_END)
        stream_shut(client);
    return up == IO_END && down == IO_END ? STEP_CLOSE : STEP_WAIT;
}

/* An HTTP/2 server speaks first, and the relay that may take over must hear its greeting. */
static bool holds_greeting(struct connection *conn)
{
    if (conn->is_opaque)
        return false;
    struct buffer *in = &conn->origin->in;
    if (!buffer_length(in) && stream_fill(conn->origin) == IO_WAIT)
        return true;
    return h2_watch_is_greeting(buffer_span(in));
}

static enum step tunnel_step(struct connection *conn)
{
    struct tunnel *tunnel = conn->state;
    if (!tunnel->down.allowance && !holds_greeting(conn))
        tunnel->down.allowance = FLOW_UNLIMITED;
    enum io down = flow_pump(&tunnel->down, &conn->proxy->pipes, conn->origin, conn->client);
    enum io up;
    struct finding finding;
    enum screening screening = pump_up(conn, &up, &finding);
    if (screening == SCREEN_PASS && !tunnel->down.allowance && (conn->is_opaque || is_spent(up))) {
        tunnel->down.allowance = FLOW_UNLIMITED;
        return STEP_AGAIN;
    }
    if (screening == SCREEN_PASS)
        return settle(conn, up, down);
    return screening == SCREEN_REFUSE ? refuse(conn, &finding.refusal)
                                      : hand_over(conn, screening, &finding);
}

static void tunnel_leave(struct connection *conn)
{
    struct tunnel *tunnel = conn->state;
    flow_release(&tunnel->up, &conn->proxy->pipes, NULL);
    release_down(conn, NULL);
    screen_clear(&tunnel->screen);
}

static bool mask_answers(struct connection *conn, enum mask_pauses pauses)
{
    const struct secrets *secrets = conn->proxy->settings.secrets;
    struct flow *down = &((struct tunnel *)conn->state)->down;
    if (!secrets || (!conn->site && pauses == PAUSES_AFTER_TEXT) ||
        !gate_reaches_secrets_host(conn))
        return true;
    if ((down->mask = malloc(sizeof *down->mask)))
        *down->mask = (struct mask){.disguises = &secrets->disguises, .pauses = pauses};
    return down->mask;
}

static bool tunnel_enter(struct connection *conn)
{
    bool is_websocket = conn->stage == &stage_websocket;
    timer_stop(&conn->deadline);
    struct tunnel *tunnel = conn->state;
    /* A local port is granted as a whole, whatever names its traffic uses. */
    if (conn->reach == REACH_HOST_PORT || conn->reach == REACH_JAIL_PORT || is_websocket)
        tunnel->up.allowance = FLOW_UNLIMITED;
    if (tunnel->up.allowance || !gate_inspects(conn, &conn->target.host))
        tunnel->down.allowance = FLOW_UNLIMITED;
    return mask_answers(conn, is_websocket ? PAUSES_AFTER_WEBSOCKET_FRAMES : PAUSES_AFTER_TEXT);
}

const struct stage stage_tunnel = {tunnel_enter, tunnel_step, tunnel_leave, sizeof(struct tunnel)};
const struct stage stage_websocket = {tunnel_enter, tunnel_step, tunnel_leave,
                                      sizeof(struct tunnel)};
