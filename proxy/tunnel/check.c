#include "proxy/tunnel/check.h"

#include "proxy/tls/client_hello.h"
#include "proxy/tunnel/h2_hosts.h"

static enum check_result refuse(const struct connection *conn, enum refusal_kind kind,
                                const char *why, struct refusal *refusal)
{
    refusal_set(refusal, kind, &conn->target, "%s", why);
    return CHECK_REFUSE;
}

static enum check_result check_tls(struct connection *conn, struct check_details *details)
{
    struct refusal *refusal = &details->refusal;
    struct client_hello hello;
    enum parse_result result = client_hello_parse(buffer_span(&conn->client->in), &hello);
    if (result == PARSE_NEED_MORE)
        return CHECK_NEED_MORE;
    if (result == PARSE_INVALID)
        return refuse(conn, REFUSAL_BAD_REQUEST, "the TLS ClientHello is malformed", refusal);
    struct endpoint inner = conn->target;
    if (hello.has_server_name &&
        !(gate_parse_host((struct span){hello.server_name, hello.server_name_length},
                          conn->target.port, &inner, refusal) &&
          gate_admit_inner(conn, &inner.host, "TLS server name", refusal)))
        return CHECK_REFUSE;
    details->named = inner.host;
    if (!conn->inspected_name &&
        (gate_inspects(conn, &conn->target.host) || gate_inspects(conn, &inner.host)))
        return CHECK_INSPECT;
    details->allowance = FLOW_UNLIMITED;
    return gate_admit_opaque(conn, &inner.host, refusal) ? CHECK_PASS : CHECK_REFUSE;
}

struct authority_check {
    struct connection *conn;
    struct refusal *refusal;
};

static bool admit_authority(void *context, struct span authority)
{
    struct authority_check *args = context;
    struct endpoint inner;
    return gate_parse_authority(authority, args->conn->target.port, &inner, args->refusal) &&
           gate_admit_inner(args->conn, &inner.host, "HTTP/2 authority", args->refusal) &&
           gate_admit_opaque(args->conn, &inner.host, args->refusal);
}

static enum check_result check_http2(struct tunnel_check *check, struct connection *conn,
                                     uint64_t *allowance, struct refusal *refusal)
{
    refuse(conn, REFUSAL_BAD_REQUEST, "malformed HTTP/2", refusal);
    if (!check->h2) {
        if (!check->unclear_length && gate_inspects(conn, &conn->target.host))
            return CHECK_HTTP2;
        if (conn->inspected_name || check->unclear_length >= H2_PREFACE_BYTES ||
            !(check->h2 = h2_hosts_new()))
            return CHECK_REFUSE;
        *allowance = H2_PREFACE_BYTES - check->unclear_length;
        buffer_clear(&check->unclear);
        return CHECK_PASS;
    }
    size_t passable = 0;
    enum parse_result result =
        h2_hosts_read_frame(check->h2, buffer_span(&conn->client->in), admit_authority,
                            &(struct authority_check){conn, refusal}, &passable);
    if (result != PARSE_DONE)
        return result == PARSE_INVALID ? CHECK_REFUSE : CHECK_NEED_MORE;
    *allowance = passable;
    return CHECK_PASS;
}

static void remember_unclear(struct tunnel_check *check, struct span bytes)
{
    check->unclear_length += bytes.length;
    if (check->unclear_length <= MOST_HEAD_BYTES)
        buffer_add_span(&check->unclear, bytes);
    else
        buffer_clear(&check->unclear);
}

/* If request rules cover the host, nothing is relayed until the protocol is known. */
static enum check_result check_unclear(struct tunnel_check *check, const struct connection *conn,
                                       struct check_details *details)
{
    struct span bytes = buffer_span(&conn->client->in);
    if (!gate_admit_opaque(conn, &conn->target.host, &details->refusal)) {
        check->held_length = bytes.length;
        return CHECK_NEED_MORE;
    }
    check->held_length = 0;
    remember_unclear(check, bytes);
    details->allowance = bytes.length;
    return CHECK_PASS;
}

static enum check_result check_by_kind(struct tunnel_check *check, struct connection *conn,
                                       struct check_details *details)
{
    switch (check->kind) {
    case PROTOCOL_UNCLEAR:
        return check_unclear(check, conn, details);
    case PROTOCOL_MAYBE_TLS:
        return CHECK_NEED_MORE;
    case PROTOCOL_TLS:
        return check_tls(conn, details);
    case PROTOCOL_HTTP1:
        if (check->unclear_length == buffer_length(&check->unclear))
            return CHECK_HTTP1;
        return refuse(conn, REFUSAL_HEAD_TOO_LARGE, "the request line is over 64 KiB",
                      &details->refusal);
    case PROTOCOL_HTTP2:
        return check_http2(check, conn, &details->allowance, &details->refusal);
    case PROTOCOL_OTHER:
        break;
    }
    buffer_clear(&check->unclear);
    details->allowance = FLOW_UNLIMITED;
    return CHECK_PASS;
}

/* The target is judged here, and every other host before its name is passed on. */
static bool admit_unfiltered(struct connection *conn, struct refusal *refusal)
{
    struct endpoint site = conn->target;
    conn->is_opaque = true;
    return gate_admit_opaque(conn, &site.host, refusal) &&
           (!conn->inspected_name ||
            (gate_parse_host(span_of(conn->inspected_name), site.port, &site, refusal) &&
             gate_admit_opaque(conn, &site.host, refusal)));
}

enum check_result tunnel_check_step(struct tunnel_check *check, struct connection *conn,
                                    struct check_details *details)
{
    struct span bytes = buffer_span(&conn->client->in);
    if (!bytes.length)
        return CHECK_NEED_MORE;
    if (check->kind == PROTOCOL_UNCLEAR || check->kind == PROTOCOL_MAYBE_TLS)
        check->kind = protocol_detect(&check->detector, span_from(bytes, check->held_length));
    enum check_result result = check_by_kind(check, conn, details);
    if (result == CHECK_NEED_MORE && bytes.length > MOST_HEAD_BYTES)
        return refuse(conn, REFUSAL_HEAD_TOO_LARGE, "the handshake is over 64 KiB",
                      &details->refusal);
    return result == CHECK_PASS && !admit_unfiltered(conn, &details->refusal) ? CHECK_REFUSE
                                                                              : result;
}

void tunnel_check_write_refusal(const struct tunnel_check *check, const struct refusal *refusal,
                                struct buffer *out)
{
    enum {
        ALERT_ACCESS_DENIED = 49,
        ALERT_DECODE_ERROR = 50,
    };
    static const uint8_t fatal_alert[] = {21, 3, 3, 0, 2, 2};
    if (check->kind == PROTOCOL_HTTP1) {
        refusal_write_http(refusal, out);
    } else if (check->kind == PROTOCOL_TLS) {
        bool denied = refusal_codes(refusal)->verdict == VERDICT_DENY;
        buffer_add(out, fatal_alert, sizeof fatal_alert);
        buffer_add_u8(out, denied ? ALERT_ACCESS_DENIED : ALERT_DECODE_ERROR);
    }
}

void tunnel_check_clear(struct tunnel_check *check)
{
    buffer_clear(&check->unclear);
    h2_hosts_free(check->h2);
}
