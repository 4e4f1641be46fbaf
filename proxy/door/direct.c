/* Doors without a handshake: where the client connected to says what it wants. */
#include "proxy/door/door.h"

#include "proxy/dial/dial.h"
#include "proxy/http/exchange.h"
#include "proxy/tunnel/tunnel.h"

/* The client believes that it is connected already, so a reset is all there is to say. */
static enum step reset(struct connection *conn, const struct refusal *refusal)
{
    if (refusal)
        gate_log_refusal(conn, refusal);
    stream_reset_on_close(conn->client);
    return STEP_CLOSE;
}

static enum step dialling_step(struct connection *conn)
{
    struct refusal refusal;
    enum dial_result result = dial_step(conn, &refusal);
    if (result == DIAL_WAIT)
        return STEP_WAIT;
    return result == DIAL_CONNECTED ? tunnel_start(conn) : reset(conn, &refusal);
}

static const struct stage dialling = {dialling_step, NULL, 0};

static enum step door_capture_step(struct connection *conn)
{
    conn->via = "capture";
    struct client_socket client = connection_client_socket(conn);
    struct ip address;
    struct endpoint target;
    if (!ip_from_socket_address(&client.to.any, &address, &target.port) || ip_is_loopback(&address))
        return reset(conn, NULL);
    target.host = host_from_address(&address);
    struct refusal refusal;
    if (!gate_admit(conn, &target, &refusal))
        return reset(conn, &refusal);
    /* Few parents allow a tunnel to port 80; they expect the requests themselves. */
    if (target.port == HTTP_PORT && dial_would_forward_http(conn))
        return exchange_captured(conn);
    return connection_enter(conn, &dialling);
}

static enum step forward_port(struct connection *conn, enum reach reach, const char *via)
{
    conn->via = via;
    conn->reach = reach;
    conn->target.host = (struct host){.name = "localhost"};
    return connection_enter(conn, &dialling);
}

static enum step door_host_port_step(struct connection *conn)
{
    return forward_port(conn, REACH_HOST_PORT, "host-port");
}

static enum step door_publish_step(struct connection *conn)
{
    return forward_port(conn, REACH_JAIL_PORT, "publish");
}

const struct stage door_capture = {door_capture_step, NULL, 0};
const struct stage door_host_port = {door_host_port_step, NULL, 0};
const struct stage door_publish = {door_publish_step, NULL, 0};
