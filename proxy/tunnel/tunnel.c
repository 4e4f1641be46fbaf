#include "proxy/tunnel/tunnel.h"

#include "proxy/ending.h"
#include "proxy/http/exchange.h"
#include "proxy/tunnel/screen.h"

struct tunnel {
    struct flow up, down;
    struct screen screen;
};

static enum step refuse(struct connection *conn, const struct refusal *refusal)
{
    struct tunnel *tunnel = conn->state;
    gate_log_refusal(conn, refusal);
    flow_release(&tunnel->down, &conn->proxy->pipes, conn->client);
    screen_write_refusal(&tunnel->screen, refusal, &conn->client->out);
    return ending_for_client(conn, ENDING_CLEAN);
}

static enum step hand_to_http(struct connection *conn)
{
    struct tunnel *tunnel = conn->state;
    struct buffer sent_early = tunnel->screen.unclear;
    tunnel->screen.unclear = (struct buffer){0};
    flow_release(&tunnel->down, &conn->proxy->pipes, conn->client);
    return exchange_in_tunnel(conn, sent_early);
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
static enum screening pump_up(struct connection *conn, enum io *result, struct refusal *refusal)
{
    struct tunnel *tunnel = conn->state;
    while ((*result = flow_pump(&tunnel->up, &conn->proxy->pipes, conn->client, conn->origin)) ==
           IO_DONE) {
        enum screening screening =
            screen_step(&tunnel->screen, conn, &tunnel->up.allowance, refusal);
        if (screening == SCREEN_PASS) {
            timer_stop(&conn->deadline);
            continue;
        }
        if (screening != SCREEN_NEED_MORE)
            return screening;
        if ((*result = stream_fill(conn->client)) == IO_DONE)
            continue;
        if (!holding_too_long(conn, *result))
            break;
        refusal_set(refusal, REFUSAL_STALLED, &conn->target, "the handshake in the tunnel stalled");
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
        return ending_for_client(conn, ENDING_RESET);
    if (is_broken(client) && is_spent(up))
        return ending_for_origin(conn, conn->proxy->clients_gone ? ENDING_CLEAN : ENDING_RESET);
    if (up == IO_END && down == IO_END)
        return STEP_CLOSE;
    if (up == IO_END && conn->proxy->clients_gone)
        return ending_for_origin(conn, ENDING_CLEAN);
    if (up == IO_END)
        stream_shut(origin);
    if (down == IO_END)
        stream_shut(client);
    return STEP_WAIT;
}

static enum step tunnel_step(struct connection *conn)
{
    struct tunnel *tunnel = conn->state;
    enum io down = flow_pump(&tunnel->down, &conn->proxy->pipes, conn->origin, conn->client);
    enum io up;
    struct refusal refusal;
    enum screening screening = pump_up(conn, &up, &refusal);
    if (screening == SCREEN_PASS)
        return settle(conn, up, down);
    return screening == SCREEN_HTTP1 ? hand_to_http(conn) : refuse(conn, &refusal);
}

static void tunnel_leave(struct connection *conn)
{
    struct tunnel *tunnel = conn->state;
    flow_release(&tunnel->up, &conn->proxy->pipes, NULL);
    flow_release(&tunnel->down, &conn->proxy->pipes, NULL);
    screen_clear(&tunnel->screen);
}

enum step tunnel_start(struct connection *conn)
{
    static const struct stage stage = {tunnel_step, tunnel_leave, sizeof(struct tunnel)};
    timer_stop(&conn->deadline);
    enum step step = connection_enter(conn, &stage);
    if (step == STEP_CLOSE)
        return step;
    struct tunnel *tunnel = conn->state;
    tunnel->down.allowance = FLOW_UNLIMITED;
    /* A local port is granted as a whole, whatever names its traffic uses. */
    if (conn->reach == REACH_HOST_PORT || conn->reach == REACH_JAIL_PORT)
        tunnel->up.allowance = FLOW_UNLIMITED;
    return step;
}
