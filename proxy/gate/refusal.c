#include "proxy/gate/refusal.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The SOCKS replies are those of RFC 1928, section 6. */
static const struct refusal_codes codes[] = {
    [REFUSAL_TOLERATED] = {VERDICT_WOULD_DENY, "not-allowed", 403, "Forbidden", 2},
    [REFUSAL_NOT_ALLOWED] = {VERDICT_DENY, "not-allowed", 403, "Forbidden", 2},
    [REFUSAL_DENIED] = {VERDICT_DENY, "denied", 403, "Forbidden", 2},
    [REFUSAL_PRIVATE_ADDRESS] = {VERDICT_DENY, "private-address", 403, "Forbidden", 2},
    [REFUSAL_BAD_HOST] = {VERDICT_DENY, "bad-host", 403, "Forbidden", 2},
    [REFUSAL_AMBIGUOUS] = {VERDICT_DENY, "ambiguous-request", 403, "Forbidden", 2},
    [REFUSAL_MISDIRECTED] = {VERDICT_DENY, "misdirected", 421, "Misdirected Request", 2},
    [REFUSAL_OPAQUE] = {VERDICT_DENY, "not-http", 403, "Forbidden", 2},
    [REFUSAL_SECRET_WITHHELD] = {VERDICT_DENY, "secret-withheld", 403, "Forbidden", 2},
    [REFUSAL_BAD_REQUEST] = {VERDICT_ERROR, "bad-request", 400, "Bad Request", 1},
    [REFUSAL_HEAD_TOO_LARGE] = {VERDICT_ERROR, "head-too-large", 431,
                                "Request Header Fields Too Large", 1},
    [REFUSAL_STALLED] = {VERDICT_ERROR, "stalled", 408, "Request Timeout", 1},
    [REFUSAL_SOCKS_COMMAND] = {VERDICT_ERROR, "unsupported", 501, "Not Implemented", 7},
    [REFUSAL_SOCKS_ADDRESS_TYPE] = {VERDICT_ERROR, "unsupported", 501, "Not Implemented", 8},
    [REFUSAL_NO_ADDRESS] = {VERDICT_ERROR, "lookup-failed", 502, "Bad Gateway", 4},
    [REFUSAL_CONNECTION_REFUSED] = {VERDICT_ERROR, "connection-refused", 502, "Bad Gateway", 5},
    [REFUSAL_UNREACHABLE] = {VERDICT_ERROR, "unreachable", 502, "Bad Gateway", 4},
    [REFUSAL_TIMEOUT] = {VERDICT_ERROR, "timeout", 504, "Gateway Timeout", 6},
    [REFUSAL_BAD_RESPONSE] = {VERDICT_ERROR, "bad-response", 502, "Bad Gateway", 1},
    [REFUSAL_BAD_CERTIFICATE] = {VERDICT_ERROR, "bad-certificate", 502, "Bad Gateway", 1},
    [REFUSAL_ORIGIN_TLS] = {VERDICT_ERROR, "origin-tls", 502, "Bad Gateway", 1},
    [REFUSAL_CLIENT_TLS] = {VERDICT_ERROR, "client-tls", 400, "Bad Request", 1},
    [REFUSAL_PARENT_DOWN] = {VERDICT_ERROR, "parent-down", 502, "Bad Gateway", 1},
    [REFUSAL_PARENT_LOGIN] = {VERDICT_ERROR, "parent-login", 502, "Bad Gateway", 1},
    [REFUSAL_PARENT_REFUSED] = {VERDICT_ERROR, "parent-refused", 502, "Bad Gateway", 1},
    [REFUSAL_PAC] = {VERDICT_ERROR, "pac-failed", 502, "Bad Gateway", 1},
    /* Many clients send their login only once asked, so that is not worth a record. */
    [REFUSAL_NO_TOKEN] = {VERDICT_NONE, "no-token", 407, "Proxy Authentication Required", 2},
    [REFUSAL_BAD_TOKEN] = {VERDICT_ERROR, "bad-token", 407, "Proxy Authentication Required", 2},
    [REFUSAL_OVERLOADED] = {VERDICT_ERROR, "overloaded", 503, "Service Unavailable", 1},
    [REFUSAL_NO_AUDIT] = {VERDICT_ERROR, "audit-failed", 503, "Service Unavailable", 1},
};

void refusal_set(struct refusal *refusal, enum refusal_kind kind, const struct endpoint *subject,
                 const char *format, ...)
{
    *refusal = (struct refusal){.kind = kind};
    if (subject)
        refusal->subject = *subject;
    va_list args;
    va_start(args, format);
    vsnprintf(refusal->detail, sizeof refusal->detail, format, args);
    va_end(args);
}

const struct refusal_codes *refusal_codes(const struct refusal *refusal)
{
    return &codes[refusal->kind];
}

/* Ports 80 and 443 are left out of the suggested rule. */
void refusal_suggest(struct refusal *refusal, const char *option)
{
    struct endpoint rule = refusal->subject;
    if (rule.port == HTTP_PORT || rule.port == HTTPS_PORT)
        rule.port = 0;
    char text[ENDPOINT_TEXT_SIZE];
    char quoted[ENDPOINT_TEXT_SIZE + 2];
    text_shell_quote(quoted, sizeof quoted, endpoint_format(&rule, text));
    text_format(refusal->fix, sizeof refusal->fix, "%s %s", option, quoted);
}

const char *refusal_label(const struct refusal *refusal)
{
    const struct refusal_codes *code = refusal_codes(refusal);
    return code->verdict == VERDICT_DENY ? "blocked-by-allowlist" : code->reason;
}

void refusal_write_text(const struct refusal *refusal, struct buffer *out)
{
    char subject[ENDPOINT_TEXT_SIZE] = "this request";
    if (refusal->subject.host.name[0])
        endpoint_format(&refusal->subject, subject);
    char raw[2048];
    text_format(raw, sizeof raw, "sandy-net %s %s%s: %s.",
                refusal_codes(refusal)->verdict == VERDICT_DENY ? "blocked" : "could not serve",
                refusal->request ? "this request to " : "", subject, refusal->detail);
    if (refusal->fix[0])
        text_append(raw, sizeof raw,
                    " Retrying will not help; the person who started sandy-net can allow it "
                    "with: %s",
                    refusal->fix);
    char shown[sizeof raw];
    buffer_format(out, "%s\n", text_escape(shown, sizeof shown, raw, strlen(raw)));
}

void refusal_write_http(const struct refusal *refusal, struct buffer *out)
{
    const struct refusal_codes *code = refusal_codes(refusal);
    AUTO_BUFFER struct buffer body = {0};
    refusal_write_text(refusal, &body);
    buffer_format(out,
                  "HTTP/1.1 %u %s\r\n"
                  "X-Proxy-Error: %s\r\n"
                  "%s"
                  "Content-Type: text/plain; charset=utf-8\r\n"
                  "X-Content-Type-Options: nosniff\r\n"
                  "Content-Length: %zu\r\n"
                  "Connection: close\r\n"
                  "\r\n",
                  code->http_status, code->http_phrase, refusal_label(refusal),
                  code->http_status == 407 ? "Proxy-Authenticate: Basic realm=\"sandy-net\"\r\n"
                                           : "",
                  buffer_length(&body));
    buffer_add_span(out, buffer_span(&body));
}
