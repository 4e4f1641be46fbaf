#include "proxy/door/direct.h"

#include "proxy/dial/dial.h"

/* The client's connect() has already succeeded, so a reset is the only way to refuse it. */
static enum step reset(struct connection *conn, const struct refusal *refusal)
{
    if (refusal)
        gate_log_refusal(conn, refusal);
    stream_reset_on_close(conn->client);
    return STEP_CLOSE;
}

static enum step dial_then_tunnel(struct connection *conn)
{
    struct refusal refusal;
    enum dial_result result = dial_step(conn, &refusal);
    if (result == DIAL_WAIT)
        return STEP_WAIT;
    return result == DIAL_CONNECTED ? STAGE_TUNNEL : reset(conn, &refusal);
}

const struct stage stage_dial = {.step = dial_then_tunnel};

static enum step door_capture_step(struct connection *conn)
{
    conn->via = "capture";
    struct ip address = conn->target.host.address; /* what the client dialled; see listener.c */
    if (!address.length ||
        (ip_is_loopback(&address) && !names_include(&conn->proxy->names, &address)))
        return reset(conn, NULL);
    struct endpoint target = {host_from_address(&address), conn->target.port};
    struct refusal refusal;
    if (!gate_admit(conn, &target, &refusal))
        return reset(conn, &refusal);
    /* Few parents allow a tunnel to port 80; they expect the requests themselves. */
    if (target.port == HTTP_PORT && dial_would_forward_http(conn))
        return STAGE_HTTP_CAPTURED;
    /* Bytes that are there already spare the dial a packet. Later ones can wait. */
    stream_fill(conn->client);
    conn->client->wanted = 0;
    return STAGE_DIAL;
}

static enum step forward_port(struct connection *conn, enum reach reach, const char *via)
{
    conn->via = via;
    conn->reach = reach;
    conn->target.host = (struct host){.name = "localhost"};
    return STAGE_DIAL;
}

static enum step door_host_port_step(struct connection *conn)
{
    return forward_port(conn, REACH_HOST_PORT, "host-port");
}

static enum step door_publish_step(struct connection *conn)
{
    return forward_port(conn, REACH_JAIL_PORT, "publish");
}

const struct stage stage_door_capture = {.step = door_capture_step};
const struct stage stage_door_host_port = {.step = door_host_port_step};
const struct stage stage_door_publish = {.step = door_publish_step};
