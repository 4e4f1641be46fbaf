#include "proxy/tunnel/screen.h"

#include "proxy/tunnel/client_hello.h"
#include "proxy/tunnel/h2_watch.h"

static enum screening refuse(const struct connection *conn, enum refusal_kind kind, const char *why,
                             struct refusal *refusal)
{
    refusal_set(refusal, kind, &conn->target, "%s", why);
    return SCREEN_REFUSE;
}

static enum screening screen_tls(struct connection *conn, struct refusal *refusal)
{
    struct client_hello hello;
    enum parse_result result = client_hello_parse(buffer_span(&conn->client->in), &hello);
    if (result == PARSE_NEED_MORE)
        return SCREEN_NEED_MORE;
    if (result == PARSE_INVALID)
        return refuse(conn, REFUSAL_BAD_REQUEST, "the TLS ClientHello is malformed", refusal);
    if (!hello.has_server_name)
        return SCREEN_PASS;
    struct span name = {hello.server_name, hello.server_name_length};
    struct endpoint inner;
    bool allowed = gate_parse_host(name, conn->target.port, &inner, refusal) &&
                   gate_admit_inner(conn, &inner.host, "TLS server name", refusal);
    return allowed ? SCREEN_PASS : SCREEN_REFUSE;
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
           gate_admit_inner(check->conn, &inner.host, "HTTP/2 authority", check->refusal);
}

static enum screening screen_http2(struct screen *screen, struct connection *conn,
                                   uint64_t *allowance, struct refusal *refusal)
{
    refuse(conn, REFUSAL_BAD_REQUEST, "malformed HTTP/2", refusal);
    if (!screen->h2) {
        if (screen->unclear_length >= H2_PREFACE_BYTES || !(screen->h2 = h2_watch_new()))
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

static enum screening screen_by_kind(struct screen *screen, struct connection *conn,
                                     uint64_t *allowance, struct refusal *refusal)
{
    switch (screen->kind) {
    case OPENING_UNCLEAR:
        remember_unclear(screen, buffer_span(&conn->client->in));
        *allowance = buffer_length(&conn->client->in);
        return SCREEN_PASS;
    case OPENING_MAYBE_TLS:
        return SCREEN_NEED_MORE;
    case OPENING_TLS: {
        enum screening result = screen_tls(conn, refusal);
        *allowance = result == SCREEN_PASS ? FLOW_UNLIMITED : 0;
        return result;
    }
    case OPENING_HTTP1:
        if (screen->unclear_length == buffer_length(&screen->unclear))
            return SCREEN_HTTP1;
        return refuse(conn, REFUSAL_HEAD_TOO_LARGE, "the request line is over 64 KiB", refusal);
    case OPENING_HTTP2:
        return screen_http2(screen, conn, allowance, refusal);
    case OPENING_OTHER:
        break;
    }
    buffer_clear(&screen->unclear);
    *allowance = FLOW_UNLIMITED;
    return SCREEN_PASS;
}

enum screening screen_step(struct screen *screen, struct connection *conn, uint64_t *allowance,
                           struct refusal *refusal)
{
    struct span bytes = buffer_span(&conn->client->in);
    if (!bytes.length)
        return SCREEN_NEED_MORE;
    if (screen->kind == OPENING_UNCLEAR || screen->kind == OPENING_MAYBE_TLS)
        screen->kind = opening_scan(&screen->opening, bytes);
    enum screening result = screen_by_kind(screen, conn, allowance, refusal);
    if (result == SCREEN_NEED_MORE && bytes.length > MOST_HEAD_BYTES)
        return refuse(conn, REFUSAL_HEAD_TOO_LARGE, "the handshake is over 64 KiB", refusal);
    return result;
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
