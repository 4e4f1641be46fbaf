#include "proxy/http/route.h"

#include "proxy/door/token.h"
#include "proxy/http/rewrite.h"
#include "proxy/origin.h"

static bool refuse(const struct endpoint *subject, const char *why, struct refusal *refusal)
{
    refusal_set(refusal, REFUSAL_BAD_REQUEST, subject, "%s", why);
    return false;
}

static bool route_connect(struct connection *conn, const struct http_message *request,
                          struct refusal *refusal)
{
    struct endpoint target;
    origin_close(conn);
    conn->via = "connect";
    conn->reach = REACH_TUNNEL;
    if (!gate_parse_authority(http_start_text(request), 0, &target, refusal) ||
        !gate_admit(conn, &target, refusal))
        return false;
    bool has_body = request->framing == HTTP_BODY_CHUNKED || request->content_length;
    return has_body ? refuse(&target, "CONNECT takes no body", refusal) : true;
}

static bool check_token(const char *token, const struct http_message *request,
                        struct refusal *refusal)
{
    struct span login;
    if (!http_find_field(request, "Proxy-Authorization", &login))
        refusal_set(refusal, REFUSAL_NO_TOKEN, NULL, "give the token as the proxy's password");
    else if (!token_accepts_field(token, login))
        refusal_set(refusal, REFUSAL_BAD_TOKEN, NULL, "the token is wrong");
    else
        return true;
    return false;
}

bool route_proxy_request(struct connection *conn, const struct http_message *request,
                         struct refusal *refusal)
{
    const char *token = conn->proxy->settings.token;
    if (token && !check_token(token, request, refusal))
        return false;
    if (request->parser.method == HTTP_CONNECT)
        return route_connect(conn, request, refusal);

    struct http_url url;
    if (!http_split_url(http_start_text(request), &url))
        return refuse(NULL, "this is a proxy; it needs a whole URL, or CONNECT", refusal);
    bool plain = span_equals_nocase(url.scheme, "http") || span_equals_nocase(url.scheme, "ws");
    struct endpoint target;
    if (!gate_parse_authority(url.authority, plain ? HTTP_PORT : HTTPS_PORT, &target, refusal) ||
        !gate_admit(conn, &target, refusal))
        return false;
    if (!plain && !span_equals_nocase(url.scheme, "https") &&
        !span_equals_nocase(url.scheme, "wss"))
        return refuse(&target, "only http:// and https:// URLs are forwarded; use CONNECT",
                      refusal);
    enum reach reach = plain ? REACH_PLAIN_HTTP : REACH_HTTPS;
    if (conn->reach != reach)
        origin_close(conn);
    conn->reach = reach;
    return true;
}
