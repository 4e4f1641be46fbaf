#include "proxy/http/state.h"

enum step exchange_refuse(struct connection *conn, const struct refusal *refusal)
{
    const struct exchange *exchange = conn->state;
    gate_log_refusal(conn, refusal);
    if (exchange->phase == RELAYING_RESPONSE)
        return STAGE_RESET_CLIENT;
    refusal_write_http(refusal, &conn->client->out);
    return STAGE_CLOSE_CLIENT;
}

enum step exchange_refuse_because(struct connection *conn, enum refusal_kind kind, const char *what,
                                  const char *why)
{
    const struct exchange *exchange = conn->state;
    bool has_target =
        exchange->in_tunnel || exchange->captured || exchange->phase != READING_REQUEST;
    struct refusal refusal;
    refusal_set(&refusal, kind, has_target ? &conn->target : NULL, "%s (%s)", what, why);
    return exchange_refuse(conn, &refusal);
}

void exchange_finish_request(struct connection *conn, struct exchange *exchange)
{
    const struct http_direction *up = &exchange->request;
    const struct http_direction *down = &exchange->response;
    filter_finish(conn, &exchange->filtered, up->flow.taken + up->message.chunked_bytes,
                  down->flow.taken + down->message.chunked_bytes);
}
