#include "proxy/door/proxy_port.h"

#include "proxy/gate/gate.h"

enum {
    SOCKS4_VERSION = 4,
    SOCKS5_VERSION = 5,
};

static enum step refuse_socks4(struct connection *conn)
{
    static const uint8_t rejected[8] = {0, 91};
    struct refusal refusal;
    refusal_set(&refusal, REFUSAL_SOCKS_COMMAND, NULL, "SOCKS4 is not supported; use SOCKS5");
    gate_log_refusal(conn, &refusal);
    buffer_add(&conn->client->out, rejected, sizeof rejected);
    return STAGE_CLOSE_CLIENT;
}

/* Browsers open connections that they never use, so an idle one is answered but not logged. */
static enum step refuse_idle(struct connection *conn)
{
    struct refusal refusal;
    refusal_set(&refusal, REFUSAL_STALLED, NULL, "no request came");
    refusal_write_http(&refusal, &conn->client->out);
    return STAGE_CLOSE_CLIENT;
}

static enum step door_proxy_step(struct connection *conn)
{
    enum io result = stream_fill(conn->client);
    if (result == IO_WAIT && !conn->proxy->draining)
        return conn->deadline.expired ? refuse_idle(conn) : STEP_WAIT;
    if (result != IO_DONE)
        return STEP_CLOSE;
    switch (buffer_span(&conn->client->in).data[0]) {
    case SOCKS5_VERSION:
        return STAGE_SOCKS;
    case SOCKS4_VERSION:
        return refuse_socks4(conn);
    default:
        return STAGE_HTTP_PROXY;
    }
}

const struct stage stage_door_proxy = {.step = door_proxy_step};
