#include "proxy/dial/parent_login.h"

#include "base/base64.h"

static const struct {
    const char *scheme, *rejected;
} logins[LOGIN_COUNT] = {
    [LOGIN_KERBEROS] = {"Negotiate", "it did not accept the Kerberos ticket"},
    [LOGIN_NTLM] = {"NTLM", "it did not accept the user and password"},
    [LOGIN_NTLM_AS_NEGOTIATE] = {"Negotiate", "it did not accept the user and password"},
    [LOGIN_BASIC] = {"Basic", "it did not accept the user and password"},
};

static struct parent_memory *memory_of(const struct connection *conn)
{
    return parent_memory_of(&conn->proxy->parent_memories, &conn->parent->endpoint);
}

void parent_login_begin(struct connection *conn)
{
    free(conn->login.field);
    conn->login.field = NULL;
    if (!conn->login.tried)
        conn->login.kind = memory_of(conn)->login;
}

bool parent_login_try_next(struct connection *conn)
{
    struct parent_memory *memory = memory_of(conn);
    conn->login.tried |= 1U << conn->login.kind;
    for (enum login next = 0; next < LOGIN_COUNT; next++) {
        if (memory->usable_logins & ~conn->login.tried & 1U << next) {
            conn->login.kind = memory->login = next;
            return true;
        }
    }
    return false;
}

const char *parent_login_scheme(const struct connection *conn)
{
    return logins[conn->login.kind].scheme;
}

bool parent_login_set(struct connection *conn, struct span secret)
{
    AUTO_BUFFER struct buffer encoded = {0};
    base64_encode(secret, &encoded);
    free(conn->login.field);
    conn->login.field = encoded.failed
                            ? NULL
                            : text_new("%s %.*s", parent_login_scheme(conn),
                                       (int)buffer_length(&encoded), buffer_span(&encoded).data);
    return conn->login.field;
}

void parent_login_write(struct connection *conn, struct buffer *out)
{
    if (conn->login.field)
        buffer_format(out, "Proxy-Authorization: %s\r\n", conn->login.field);
    if (conn->login.kind != LOGIN_BASIC) { /* the others log the whole connection in */
        free(conn->login.field);
        conn->login.field = NULL;
    }
}

bool parent_login_find_challenge(const struct connection *conn, const struct http_message *response,
                                 struct buffer *challenge)
{
    struct http_field field;
    for (size_t position = 0; http_next_field(response, &position, &field);) {
        struct span offer;
        struct span scheme;
        while (span_equals_nocase(field.name, "Proxy-Authenticate") &&
               span_next_word(&field.value, ",", &offer))
            if (span_next_word(&offer, " \t", &scheme) &&
                span_equals_nocase(scheme, parent_login_scheme(conn)) &&
                base64_decode(offer, challenge) && buffer_length(challenge))
                return true;
    }
    return false;
}

static bool offers(const struct http_message *response, const char *scheme)
{
    return http_field_lists(response, "Proxy-Authenticate", span_of(scheme));
}

/* A password for a parent that takes Basic is meant for that, so no ticket is sent in its place. */
static unsigned find_usable_logins(const struct http_message *response, bool has_password)
{
    bool basic = has_password && offers(response, "Basic");
    bool ntlm = has_password && offers(response, "NTLM");
    bool negotiate = !basic && offers(response, "Negotiate");
    return (negotiate ? 1U << LOGIN_KERBEROS : 0) | (ntlm ? 1U << LOGIN_NTLM : 0) |
           (negotiate && has_password && !ntlm ? 1U << LOGIN_NTLM_AS_NEGOTIATE : 0) |
           (basic ? 1U << LOGIN_BASIC : 0);
}

static const char *describe_problem(const struct connection *conn,
                                    const struct http_message *response, unsigned usable)
{
    if (usable)
        return logins[conn->login.kind].rejected;
    if (offers(response, "Basic"))
        return "it wants a login; put user:password@ in its URL";
    return offers(response, "NTLM") ? "it wants a login; put DOMAIN%5Cuser:password@ in its URL"
                                    : "sandy-net can log in only with Basic, Negotiate or NTLM";
}

static void list_schemes(const struct http_message *response, char *out, size_t size)
{
    out[0] = '\0';
    struct http_field field;
    for (size_t position = 0; http_next_field(response, &position, &field);)
        if (span_equals_nocase(field.name, "Proxy-Authenticate"))
            text_append(out, size, "%s%.*s", out[0] ? ", " : "", (int)span_find(field.value, " ,"),
                        field.value.data);
}

static enum dial_result judge_login_failure(struct connection *conn,
                                            const struct http_message *response,
                                            struct refusal *refusal)
{
    unsigned usable = find_usable_logins(response, conn->parent->has_login);
    memory_of(conn)->usable_logins = usable;
    const char *problem = describe_problem(conn, response, usable);
    bool has_another = parent_login_try_next(conn);
    char schemes[128];
    list_schemes(response, schemes, sizeof schemes);
    parent_refuse(conn, REFUSAL_PARENT_LOGIN, refusal, "answered 407 and offers %s: %s",
                  schemes[0] ? schemes : "no way to log in",
                  has_another ? "the next request will log in" : problem);
    return has_another ? DIAL_AGAIN : DIAL_REFUSED;
}

enum dial_result parent_judge_failure(struct connection *conn, const struct http_message *response,
                                      struct refusal *refusal)
{
    unsigned status = response->parser.status_code;
    struct span reason = http_start_text(response);
    enum dial_result result =
        status == HTTP_STATUS_PROXY_AUTHENTICATION_REQUIRED
            ? judge_login_failure(conn, response, refusal)
            : parent_refuse(conn, REFUSAL_PARENT_REFUSED, refusal, "answered %u %.*s", status,
                            (int)SMALLER(reason.length, 80), reason.data);
    refusal->parent_status = status;
    return result;
}
