#include "proxy/tunnel/screen.h"

#include "proxy/tls/client_hello.h"
#include "proxy/tunnel/h2_watch.h"

static enum screening refuse(const struct connection *conn, enum refusal_kind kind, const char *why,
                             struct refusal *refusal)
{
    refusal_set(refusal, kind, &conn->target, "%s", why);
    return SCREEN_REFUSE;
}

static enum screening screen_tls(struct connection *conn, struct finding *finding)
{
    struct refusal *refusal = &finding->refusal;
    struct client_hello hello;
    enum parse_result result = client_hello_parse(buffer_span(&conn->client->in), &hello);
    if (result == PARSE_NEED_MORE)
        return SCREEN_NEED_MORE;
    if (result == PARSE_INVALID)
        return refuse(conn, REFUSAL_BAD_REQUEST, "the TLS ClientHello is malformed", refusal);
    struct endpoint inner = conn->target;
    if (hello.has_server_name &&
        !(gate_parse_host((struct span){hello.server_name, hello.server_name_length},
                          conn->target.port, &inner, refusal) &&
          gate_admit_inner(conn, &inner.host, "TLS server name", refusal)))
        return SCREEN_REFUSE;
    finding->named = inner.host;
    if (!conn->site &&
        (gate_inspects(conn, &conn->target.host) || gate_inspects(conn, &inner.host)))
        return SCREEN_INSPECT;
    finding->allowance = FLOW_UNLIMITED;
    return gate_admit_opaque(conn, &inner.host, refusal) ? SCREEN_PASS : SCREEN_REFUSE;
}

struct host_check {
    struct connection *conn;
    struct refusal *refusal;
};

static bool admit_authority(void *context, struct span authority)
{
    struct host_check *check = context;
    struct endpoint inner;
    return gate_parse_authority(authority, check->conn->target.port, &inner, check->refusal) &&
           gate_admit_inner(check->conn, &inner.host, "HTTP/2 authority", check->refusal) &&
           gate_admit_opaque(check->conn, &inner.host, check->refusal);
}

static enum screening screen_http2(struct screen *screen, struct connection *conn,
                                   uint64_t *allowance, struct refusal *refusal)
{
    refuse(conn, REFUSAL_BAD_REQUEST, "malformed HTTP/2", refusal);
    if (!screen->h2) {
        if (!screen->unclear_length && gate_inspects(conn, &conn->target.host))
            return SCREEN_HTTP2;
        if (conn->site || screen->unclear_length >= H2_PREFACE_BYTES ||
            !(screen->h2 = h2_watch_new()))
            return SCREEN_REFUSE;
        *allowance = H2_PREFACE_BYTES - screen->unclear_length;
        buffer_clear(&screen->unclear);
        return SCREEN_PASS;
    }
    size_t passable = 0;
    enum parse_result result =
        h2_watch_frame(screen->h2, buffer_span(&conn->client->in), admit_authority,
                       &(struct host_check){conn, refusal}, &passable);
    if (result != PARSE_DONE)
        return result == PARSE_INVALID ? SCREEN_REFUSE : SCREEN_NEED_MORE;
    *allowance = passable;
    return SCREEN_PASS;
}

static void remember_unclear(struct screen *screen, struct span bytes)
{
    screen->unclear_length += bytes.length;
    if (screen->unclear_length <= MOST_HEAD_BYTES)
        buffer_add_span(&screen->unclear, bytes);
    else
        buffer_clear(&screen->unclear);
}

/* Where only requests may pass, nothing goes ahead while it is unclear whether they are. */
static enum screening screen_unclear(struct screen *screen, const struct connection *conn,
                                     struct finding *finding)
{
    struct span bytes = buffer_span(&conn->client->in);
    if (!gate_admit_opaque(conn, &conn->target.host, &finding->refusal)) {
        screen->held_length = bytes.length;
        return SCREEN_NEED_MORE;
    }
    screen->held_length = 0;
    remember_unclear(screen, bytes);
    finding->allowance = bytes.length;
    return SCREEN_PASS;
}

static enum screening screen_by_kind(struct screen *screen, struct connection *conn,
                                     struct finding *finding)
{
    switch (screen->kind) {
    case OPENING_UNCLEAR:
        return screen_unclear(screen, conn, finding);
    case OPENING_MAYBE_TLS:
        return SCREEN_NEED_MORE;
    case OPENING_TLS:
        return screen_tls(conn, finding);
    case OPENING_HTTP1:
        if (screen->unclear_length == buffer_length(&screen->unclear))
            return SCREEN_HTTP1;
        return refuse(conn, REFUSAL_HEAD_TOO_LARGE, "the request line is over 64 KiB",
                      &finding->refusal);
    case OPENING_HTTP2:
        return screen_http2(screen, conn, &finding->allowance, &finding->refusal);
    case OPENING_OTHER:
        break;
    }
    buffer_clear(&screen->unclear);
    finding->allowance = FLOW_UNLIMITED;
    return SCREEN_PASS;
}

/* The target is judged here, and every other host before its name is passed on. */
static bool admit_passage(struct connection *conn, struct refusal *refusal)
{
    struct endpoint site = conn->target;
    conn->is_opaque = true;
    return gate_admit_opaque(conn, &site.host, refusal) &&
           (!conn->site || (gate_parse_host(span_of(conn->site), site.port, &site, refusal) &&
                            gate_admit_opaque(conn, &site.host, refusal)));
}

enum screening screen_step(struct screen *screen, struct connection *conn, struct finding *finding)
{
    struct span bytes = buffer_span(&conn->client->in);
    if (!bytes.length)
        return SCREEN_NEED_MORE;
    if (screen->kind == OPENING_UNCLEAR || screen->kind == OPENING_MAYBE_TLS)
        screen->kind = opening_scan(&screen->opening, span_from(bytes, screen->held_length));
    enum screening result = screen_by_kind(screen, conn, finding);
    if (result == SCREEN_NEED_MORE && bytes.length > MOST_HEAD_BYTES)
        return refuse(conn, REFUSAL_HEAD_TOO_LARGE, "the handshake is over 64 KiB",
                      &finding->refusal);
    return result == SCREEN_PASS && !admit_passage(conn, &finding->refusal) ? SCREEN_REFUSE
                                                                            : result;
}

void screen_write_refusal(const struct screen *screen, const struct refusal *refusal,
                          struct buffer *out)
{
    enum {
        ALERT_ACCESS_DENIED = 49,
        ALERT_DECODE_ERROR = 50,
    };
    static const uint8_t fatal_alert[] = {21, 3, 3, 0, 2, 2};
    if (screen->kind == OPENING_HTTP1) {
        refusal_write_http(refusal, out);
    } else if (screen->kind == OPENING_TLS) {
        bool denied = refusal_codes(refusal)->verdict == VERDICT_DENY;
        buffer_add(out, fatal_alert, sizeof fatal_alert);
        buffer_add_u8(out, denied ? ALERT_ACCESS_DENIED : ALERT_DECODE_ERROR);
    }
}

void screen_clear(struct screen *screen)
{
    buffer_clear(&screen->unclear);
    h2_watch_free(screen->h2);
}
