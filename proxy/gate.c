#include "proxy/gate.h"

#include <errno.h>
#include <string.h>

enum {
    SAME_LOOKUP_MS = 250
};

static bool refuse_host(struct span text, const struct error *err, struct refusal *refusal)
{
    struct endpoint as_sent = {0};
    text_escape(as_sent.host.name, sizeof as_sent.host.name, text.data, text.length);
    refusal_set(refusal, REFUSAL_BAD_HOST, &as_sent, "not a valid destination (%s)", err->text);
    return false;
}

bool gate_parse_authority(struct span text, uint16_t default_port, struct endpoint *endpoint,
                          struct refusal *refusal)
{
    struct error err;
    if (endpoint_parse(text, default_port, endpoint, &err))
        return true;
    /* A whole URL in the place of a host must not bring its login or query into the log. */
    if (span_find(text, "/@?") == text.length)
        return refuse_host(text, &err, refusal);
    error_set(&err, "a host and port were expected, not a URL");
    return refuse_host(span_of(""), &err, refusal);
}

bool gate_parse_host(struct span text, uint16_t port, struct endpoint *endpoint,
                     struct refusal *refusal)
{
    struct error err;
    endpoint->port = port;
    bool valid = port ? host_parse(text, &endpoint->host, &err) : fail(&err, "the port is 0");
    return valid || refuse_host(text, &err, refusal);
}

/* The narrowest option that users would want: the web's ports go without saying. */
static void suggest(struct refusal *refusal, const char *option)
{
    struct endpoint rule = refusal->subject;
    if (rule.port == HTTP_PORT || rule.port == HTTPS_PORT)
        rule.port = 0;
    char text[ENDPOINT_TEXT_SIZE];
    char quoted[ENDPOINT_TEXT_SIZE + 2];
    text_shell_quote(quoted, sizeof quoted, endpoint_format(&rule, text));
    text_format(refusal->fix, sizeof refusal->fix, "%s %s", option, quoted);
}

/* Fills in the refusal unless the ruling is RULING_ALLOWED. */
static struct judgement judge(const struct proxy *proxy, const struct endpoint *target,
                              struct refusal *refusal)
{
    struct judgement judgement = policy_judge(proxy->settings.policy, target);
    if (judgement.ruling == RULING_DENIED) {
        refusal_set(refusal, REFUSAL_DENIED, target, "denied by the rule '%s' from %s",
                    judgement.rule->text, judgement.rule->source);
        refusal->rule = judgement.rule->text;
        if (judgement.rule->remark)
            text_append(refusal->detail, sizeof refusal->detail, ": %s", judgement.rule->remark);
    } else if (judgement.ruling != RULING_ALLOWED) {
        bool tolerated = judgement.ruling == RULING_TOLERATED;
        refusal_set(refusal, tolerated ? REFUSAL_TOLERATED : REFUSAL_NOT_ALLOWED, target,
                    "not on the allowlist");
        suggest(refusal, "--allow");
    }
    return judgement;
}

static bool lets_through(struct judgement judgement)
{
    return judgement.ruling == RULING_ALLOWED || judgement.ruling == RULING_TOLERATED;
}

/* A client may look a name up and then use the address, through any door. */
static struct endpoint with_name_restored(const struct connection *conn, struct endpoint endpoint)
{
    if (host_is_address(&endpoint.host))
        endpoint.host = names_host_at(&conn->proxy->names, &endpoint.host.address);
    return endpoint;
}

bool gate_admit(struct connection *conn, const struct endpoint *target, struct refusal *refusal)
{
    struct endpoint meant = with_name_restored(conn, *target);
    struct judgement judgement = judge(conn->proxy, &meant, refusal);
    bool asks = judgement.ruling == RULING_ASK;
    if (!lets_through(judgement) && !asks)
        return false;
    if (judgement.ruling == RULING_TOLERATED)
        gate_log_refusal(conn, refusal);
    if (!endpoint_equals(&conn->target, &meant) || (asks && conn->consent != CONSENT_GIVEN))
        connection_drop_origin(conn);
    if (!conn->origin)
        conn->consent = asks ? CONSENT_PENDING : CONSENT_UNNEEDED;
    conn->target = meant;
    free(conn->rule);
    conn->rule = judgement.rule ? strdup(judgement.rule->text) : NULL;
    return true;
}

bool gate_admit_inner(struct connection *conn, const struct host *host, const char *what,
                      struct refusal *refusal)
{
    struct endpoint inner = with_name_restored(conn, (struct endpoint){*host, conn->target.port});
    if (endpoint_equals(&inner, &conn->target))
        return true;
    struct judgement judgement = judge(conn->proxy, &inner, refusal);
    if (judgement.ruling != RULING_ALLOWED)
        text_append(refusal->detail, sizeof refusal->detail, " (the %s in a tunnel to %s)", what,
                    conn->target.host.name);
    if (judgement.ruling == RULING_TOLERATED)
        gate_log_refusal(conn, refusal);
    free(conn->inner_host);
    conn->inner_host = strdup(inner.host.name);
    return lets_through(judgement);
}

void gate_refuse_unlisted(const struct connection *conn, const char *why, struct refusal *refusal)
{
    refusal_set(refusal, REFUSAL_NOT_ALLOWED, &conn->target, "%s", why);
    suggest(refusal, "--allow");
}

bool gate_still_admits(struct connection *conn, struct refusal *refusal)
{
    if (conn->reach == REACH_HOST_PORT || conn->reach == REACH_JAIL_PORT)
        return true;
    struct judgement judgement = judge(conn->proxy, &conn->target, refusal);
    if (!lets_through(judgement) &&
        !(judgement.ruling == RULING_ASK && conn->consent == CONSENT_GIVEN))
        return false;
    struct endpoint inner = {.port = conn->target.port};
    if (conn->inner_host &&
        host_parse(span_of(conn->inner_host), &inner.host, &(struct error){0}) &&
        !lets_through(judge(conn->proxy, &inner, refusal)))
        return false;
    struct ip address = conn->address;
    return !conn->origin || !address.length ||
           gate_admit_addresses(conn, &address, &(size_t){1}, refusal);
}

static bool refuse_address(const struct connection *conn, const struct ip *address,
                           const struct judgement *judgement, struct refusal *refusal)
{
    char shown[IP_TEXT_SIZE];
    ip_format(address, shown);
    if (judgement->ruling == RULING_DENIED) {
        refusal_set(refusal, REFUSAL_DENIED, &conn->target,
                    "its address %s is denied by the rule '%s' from %s", shown,
                    judgement->rule->text, judgement->rule->source);
        refusal->rule = judgement->rule->text;
    } else {
        refusal_set(refusal, REFUSAL_PRIVATE_ADDRESS, &conn->target, "%s is %s", shown,
                    judgement->address_class);
        suggest(refusal, "--allow-private");
    }
    refusal->address = *address;
    return false;
}

bool gate_admit_addresses(struct connection *conn, struct ip *addresses, size_t *count,
                          struct refusal *refusal)
{
    struct proxy *proxy = conn->proxy;
    const struct own_addresses *own = interfaces_current(&proxy->interfaces, uv_now(proxy->loop));
    if (!own) {
        refusal_set(refusal, REFUSAL_OVERLOADED, &conn->target,
                    "cannot list this machine's addresses for the guard: %s", strerror(errno));
        return false;
    }
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        struct judgement judgement =
            policy_judge_address(proxy->settings.policy, &conn->target, &addresses[i], own);
        if (judgement.ruling == RULING_ALLOWED)
            addresses[kept++] = addresses[i];
        else if (judgement.ruling == RULING_DENIED || (!kept && i + 1 == *count))
            return refuse_address(conn, &addresses[i], &judgement, refusal);
    }
    *count = kept;
    return true;
}

static bool record(const struct connection *conn, struct event event,
                   const struct endpoint *subject, const struct ip *address)
{
    char shown[IP_TEXT_SIZE];
    event.kind = EVENT_NET;
    event.via = conn->via;
    event.pid = conn->pid;
    event.exe = conn->exe;
    char parent[ENDPOINT_TEXT_SIZE];
    if (conn->parent && event.verdict != VERDICT_DENY)
        event.parent = endpoint_format(&conn->parent->endpoint, parent);
    event.host = subject->host.name;
    event.port = subject->port;
    event.addr = address->length ? ip_format(address, shown) : NULL;
    return audit_record(conn->proxy->settings.audit, &event);
}

static struct event event_for(const struct refusal *refusal)
{
    return (struct event){
        .verdict = refusal_codes(refusal)->verdict,
        .reason = refusal_codes(refusal)->reason,
        .status = {refusal->parent_status != 0, refusal->parent_status},
        .rule = refusal->rule,
        .detail = refusal->detail,
        .fix = refusal->fix,
    };
}

void gate_log_refusal(struct connection *conn, const struct refusal *refusal)
{
    if (refusal_codes(refusal)->verdict != VERDICT_NONE)
        record(conn, event_for(refusal), &refusal->subject, &refusal->address);
}

/* One look-up is several queries, for A, AAAA and HTTPS records. */
static bool is_same_lookup(struct proxy *proxy, const char *name)
{
    uint64_t now = uv_now(proxy->loop);
    if (now - proxy->last_refused_at < SAME_LOOKUP_MS && !strcmp(proxy->last_refused_name, name))
        return true;
    text_format(proxy->last_refused_name, sizeof proxy->last_refused_name, "%s", name);
    proxy->last_refused_at = now;
    return false;
}

void gate_log_name_refusal(struct proxy *proxy, const struct client_socket *asker,
                           const struct refusal *refusal)
{
    if (is_same_lookup(proxy, refusal->subject.host.name))
        return;
    struct event event = event_for(refusal);
    event.kind = EVENT_DNS;
    event.host = refusal->subject.host.name;
    const struct client_network *clients = &proxy->settings.clients;
    struct process process;
    if (clients->find_process && clients->find_process(clients->context, asker, &process)) {
        event.pid = process.pid;
        event.exe = process.exe;
    }
    audit_record(proxy->settings.audit, &event);
}

/* Under --ask the question comes with the connection; answering the look-up leaks nothing. */
static bool may_be_reached(struct judgement judgement)
{
    return lets_through(judgement) || judgement.ruling == RULING_ASK;
}

bool gate_admit_name(struct proxy *proxy, const struct client_socket *asker, struct span name,
                     struct host *host)
{
    struct endpoint any_port = {0};
    struct refusal refusal;
    struct error err;
    if (!host_parse(name, &any_port.host, &err))
        refuse_host(name, &err, &refusal);
    else if (host_is_address(&any_port.host))
        return false;
    else if (host_is_loopback(&any_port.host) ||
             may_be_reached(judge(proxy, &any_port, &refusal))) {
        *host = any_port.host;
        return true;
    }
    gate_log_name_refusal(proxy, asker, &refusal);
    return false;
}

bool gate_log_open(struct connection *conn, struct refusal *refusal)
{
    conn->opened_at = uv_now(conn->proxy->loop);
    struct event event = {.verdict = VERDICT_ALLOW, .op = "open", .rule = conn->rule};
    if (record(conn, event, &conn->target, &conn->address))
        return true;
    refusal_set(refusal, REFUSAL_NO_AUDIT, &conn->target, "the audit log cannot be written");
    return false;
}

void gate_log_close(struct connection *conn)
{
    struct event event = {
        .verdict = VERDICT_ALLOW,
        .op = "close",
        .rule = conn->rule,
        .bytes_up = SOME_NUMBER(conn->origin->sent),
        .bytes_down = SOME_NUMBER(conn->origin->received),
        .ms = SOME_NUMBER(uv_now(conn->proxy->loop) - conn->opened_at),
    };
    record(conn, event, &conn->target, &conn->address);
}
