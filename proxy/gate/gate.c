#include "proxy/gate/gate.h"

#include "proxy/origin.h"

#include <errno.h>
#include <string.h>

enum {
    MOST_INNER_HOSTS = 64,
    LONGEST_SUGGESTED_PATH = 200,
};

/* Also a URL that is percent-encoded, or that a client has cut off before its '@'. */
static bool looks_like_url(struct span text)
{
    struct span host;
    struct span port;
    host_split_port(text, &host, &port);
    return span_find(text, "/@?#") < text.length || memmem(text.data, text.length, "%40", 3) ||
           (port.length && !span_to_number(port, UINT32_MAX, &(uint64_t){0}));
}

/* A URL in the place of a host must not bring its login or query into the log. */
static bool refuse_host(struct span text, const struct error *err, struct refusal *refusal)
{
    bool is_url = looks_like_url(text);
    struct endpoint as_sent = {0};
    text_escape(as_sent.host.name, sizeof as_sent.host.name, text.data, is_url ? 0 : text.length);
    refusal_set(refusal, REFUSAL_BAD_HOST, &as_sent, "not a valid destination (%s)",
                is_url ? "a host and port were expected, not a URL" : err->text);
    return false;
}

bool gate_parse_authority(struct span text, uint16_t default_port, struct endpoint *endpoint,
                          struct refusal *refusal)
{
    struct error err;
    return endpoint_parse(text, default_port, endpoint, &err) || refuse_host(text, &err, refusal);
}

bool gate_parse_host(struct span text, uint16_t port, struct endpoint *endpoint,
                     struct refusal *refusal)
{
    struct error err;
    endpoint->port = port;
    bool valid = port ? host_parse(text, &endpoint->host, &err) : fail(&err, "the port is 0");
    return valid || refuse_host(text, &err, refusal);
}

static void refuse_by_rule(const struct endpoint *target, const struct rule_origin *rule,
                           struct refusal *refusal)
{
    refusal_set(refusal, REFUSAL_DENIED, target, "denied by the rule '%s' from %s", rule->text,
                rule->source);
    refusal->rule = rule->text;
    if (rule->remark)
        text_append(refusal->detail, sizeof refusal->detail, ": %s", rule->remark);
}

/* Fills in the refusal unless the ruling is RULING_ALLOWED. */
static struct judgement judge_for(const struct proxy *proxy, const struct client_group *group,
                                  const struct endpoint *target, struct refusal *refusal)
{
    struct judgement judgement = policy_judge(proxy->settings.policy, target);
    struct judgement narrowed = client_group_judge(group, target);
    bool jail_refuses = judgement.ruling == RULING_DENIED || judgement.ruling == RULING_NOT_ALLOWED;
    if (!jail_refuses && narrowed.ruling == RULING_NOT_ALLOWED) {
        refusal_set(refusal, REFUSAL_NOT_ALLOWED, target, "not on this command's own allowlist");
        refusal_suggest(refusal, "--allow");
        return narrowed;
    }
    if (narrowed.ruling == RULING_DENIED && judgement.ruling != RULING_DENIED)
        judgement = narrowed;
    if (judgement.ruling == RULING_DENIED) {
        refuse_by_rule(target, judgement.rule, refusal);
    } else if (judgement.ruling != RULING_ALLOWED) {
        bool tolerated = judgement.ruling == RULING_TOLERATED;
        refusal_set(refusal, tolerated ? REFUSAL_TOLERATED : REFUSAL_NOT_ALLOWED, target,
                    "not on the allowlist");
        refusal_suggest(refusal, "--allow");
    }
    return judgement;
}

static struct judgement judge(const struct connection *conn, const struct endpoint *target,
                              struct refusal *refusal)
{
    return judge_for(conn->proxy, conn->group, target, refusal);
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

static bool is_guarded(const struct policy *policy, const struct endpoint *target,
                       struct ip address)
{
    if (host_is_address(&target->host))
        address = target->host.address;
    return policy_judge_address(policy, target, &address, &(struct own_addresses){0}).ruling ==
           RULING_PRIVATE_ADDRESS;
}

static bool is_unlisted(struct judgement judgement)
{
    return judgement.ruling == RULING_NOT_ALLOWED || judgement.rule == &network_ceiling_origin;
}

/*
 * No NO_PROXY covers 127.0.0.2 and app.localhost for every client, and some clients ignore it. So
 * unless the rules open the host's loopback, such a target means the client's own.
 */
static bool means_jail(const struct connection *conn, const struct endpoint *target)
{
    const struct proxy *proxy = conn->proxy;
    const struct policy *policy = proxy->settings.policy;
    if (!connection_clients(conn)->open_socket || !host_is_loopback(&target->host) ||
        proxy->own_ports[target->port / 8] & 1U << target->port % 8)
        return false;
    struct judgement judgement = policy_judge(policy, target);
    return is_unlisted(judgement) || is_unlisted(client_group_judge(conn->group, target)) ||
           (judgement.ruling != RULING_DENIED && is_guarded(policy, target, IP_LOOPBACK_V4) &&
            is_guarded(policy, target, IP_LOOPBACK_V6));
}

void gate_refuse_hosts_loopback(struct connection *conn, struct refusal *refusal)
{
    struct ip address =
        host_is_address(&conn->target.host) ? conn->target.host.address : IP_LOOPBACK_V4;
    struct refusal guarded;
    if (!is_unlisted(judge(conn, &conn->target, refusal)) &&
        !gate_admit_addresses(conn, &address, &(size_t){1}, &guarded))
        *refusal = guarded;
}

bool gate_admit(struct connection *conn, const struct endpoint *target, struct refusal *refusal)
{
    struct endpoint meant = with_name_restored(conn, *target);
    bool stays_in_jail = means_jail(conn, &meant);
    struct judgement judgement =
        stays_in_jail ? (struct judgement){.ruling = RULING_ALLOWED} : judge(conn, &meant, refusal);
    bool asks = judgement.ruling == RULING_ASK;
    if (!lets_through(judgement) && !asks)
        return false;
    if (judgement.ruling == RULING_TOLERATED)
        gate_log_refusal(conn, refusal);
    if (!endpoint_equals(&conn->target, &meant) || stays_in_jail != conn->stays_in_jail ||
        (asks && conn->consent != CONSENT_GIVEN))
        origin_close(conn);
    if (!conn->origin)
        conn->consent = asks ? CONSENT_PENDING : CONSENT_UNNEEDED;
    conn->target = meant;
    conn->stays_in_jail = stays_in_jail;
    free(conn->rule);
    conn->rule = judgement.rule ? strdup(judgement.rule->text) : NULL;
    return true;
}

static bool remember_inner(struct connection *conn, const char *name, struct refusal *refusal)
{
    struct strings *named = &conn->inner_hosts;
    if (strings_contain(named, name) ||
        (named->count < MOST_INNER_HOSTS && strings_add(named, name)))
        return true;
    refusal_set(refusal, REFUSAL_OVERLOADED, &conn->target, "too many hosts in one tunnel");
    return false;
}

bool gate_admit_inner(struct connection *conn, struct host *host, const char *what,
                      struct refusal *refusal)
{
    struct endpoint inner = with_name_restored(conn, (struct endpoint){*host, conn->target.port});
    *host = inner.host;
    if (endpoint_equals(&inner, &conn->target))
        return true;
    struct judgement judgement = judge(conn, &inner, refusal);
    if (judgement.ruling != RULING_ALLOWED)
        text_append(refusal->detail, sizeof refusal->detail, " (the %s in a tunnel to %s)", what,
                    conn->target.host.name);
    if (judgement.ruling == RULING_TOLERATED)
        gate_log_refusal(conn, refusal);
    return lets_through(judgement) && remember_inner(conn, inner.host.name, refusal);
}

bool gate_inspects(const struct connection *conn, const struct host *host)
{
    return conn->inspected_name ||
           request_policy_inspects(&conn->proxy->settings.policy->requests,
                                   &(struct endpoint){*host, conn->target.port});
}

bool gate_admit_opaque(const struct connection *conn, const struct host *host,
                       struct refusal *refusal)
{
    struct endpoint site = {*host, conn->target.port};
    if (!request_policy_covers(&conn->proxy->settings.policy->requests, &site))
        return true;
    refusal_set(refusal, REFUSAL_OPAQUE, &site,
                "only HTTP that can be inspected may reach it, because of the request rules");
    return false;
}

bool gate_reaches_secrets_host(const struct connection *conn)
{
    const struct secrets *secrets = conn->proxy->settings.secrets;
    for (size_t i = 0; secrets && i <= conn->inner_hosts.count; i++) {
        struct endpoint site = conn->target;
        if (i &&
            !host_parse(span_of(conn->inner_hosts.items[i - 1]), &site.host, &(struct error){0}))
            return true;
        for (size_t s = 0; s < secrets->count; s++)
            if (secret_is_for(&secrets->items[s], &site))
                return true;
    }
    return false;
}

static void suggest_request(struct refusal *refusal, const struct request_record *request)
{
    struct endpoint site = refusal->subject;
    site.port = site.port == HTTP_PORT || site.port == HTTPS_PORT ? 0 : site.port;
    char rule[2 * LONGEST_SUGGESTED_PATH + ENDPOINT_TEXT_SIZE];
    char quoted[sizeof rule];
    char host[ENDPOINT_TEXT_SIZE];
    text_format(rule, sizeof rule, "%s %s%s", request->method, endpoint_format(&site, host),
                request->path);
    if (strlen(request->path) <= LONGEST_SUGGESTED_PATH && !strchr(request->path, '*'))
        text_format(refusal->fix, sizeof refusal->fix, "--allow-request %s",
                    text_shell_quote(quoted, sizeof quoted, rule));
}

bool gate_admit_request(struct connection *conn, const struct endpoint *site,
                        struct request_facts facts, struct request_record *request,
                        struct refusal *refusal)
{
    struct judgement judgement = policy_judge_request(conn->proxy->settings.policy, site, facts);
    bool tolerated = judgement.ruling == RULING_TOLERATED;
    if (judgement.ruling == RULING_DENIED) {
        refuse_by_rule(site, judgement.rule, refusal);
    } else if (judgement.ruling == RULING_AMBIGUOUS) {
        refusal_set(refusal, REFUSAL_AMBIGUOUS, site,
                    "the path has %s, which servers read in different ways", judgement.ambiguity);
    } else if (judgement.ruling != RULING_ALLOWED) {
        refusal_set(refusal, tolerated ? REFUSAL_TOLERATED : REFUSAL_NOT_ALLOWED, site,
                    "no request rule allows it");
        suggest_request(refusal, request);
        refusal->request = request;
    } else if (judgement.rule) {
        free(request->rule);
        request->rule = strdup(judgement.rule->text);
    }
    if (tolerated)
        gate_log_refusal(conn, refusal);
    return lets_through(judgement);
}

void gate_refuse_unlisted(const struct connection *conn, const char *why, struct refusal *refusal)
{
    refusal_set(refusal, REFUSAL_NOT_ALLOWED, &conn->target, "%s", why);
    refusal_suggest(refusal, "--allow");
}

bool gate_still_admits(struct connection *conn, struct refusal *refusal)
{
    if (connection_is_local(conn))
        return true;
    struct judgement judgement = judge(conn, &conn->target, refusal);
    if (!lets_through(judgement) &&
        !(judgement.ruling == RULING_ASK && conn->consent == CONSENT_GIVEN))
        return false;
    if (conn->is_opaque && !gate_admit_opaque(conn, &conn->target.host, refusal))
        return false;
    for (size_t i = 0; i < conn->inner_hosts.count; i++) {
        struct endpoint inner;
        if (!gate_parse_host(span_of(conn->inner_hosts.items[i]), conn->target.port, &inner,
                             refusal) ||
            !lets_through(judge(conn, &inner, refusal)) ||
            (conn->is_opaque && !gate_admit_opaque(conn, &inner.host, refusal)))
            return false;
    }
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
        if (judgement->rule)
            text_append(refusal->detail, sizeof refusal->detail, ", which %s does not permit",
                        judgement->rule->source);
        else
            refusal_suggest(refusal, "--allow-private");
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
            client_group_judge_address(conn->group, &conn->target, &addresses[i]);
        if (judgement.ruling == RULING_ALLOWED)
            judgement =
                policy_judge_address(proxy->settings.policy, &conn->target, &addresses[i], own);
        if (judgement.ruling == RULING_ALLOWED)
            addresses[kept++] = addresses[i];
        else if (judgement.ruling == RULING_DENIED || (!kept && i + 1 == *count))
            return refuse_address(conn, &addresses[i], &judgement, refusal);
    }
    *count = kept;
    return true;
}

/* Under --ask the user is asked when the client connects. A look-up sends nothing out. */
static bool may_be_reached(struct judgement judgement)
{
    return lets_through(judgement) || judgement.ruling == RULING_ASK;
}

bool gate_admit_name(struct proxy *proxy, const struct name_asker *asker, struct span name,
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
             may_be_reached(judge_for(proxy, asker->group, &any_port, &refusal))) {
        *host = any_port.host;
        return true;
    }
    gate_log_name_refusal(proxy, asker, &refusal);
    return false;
}
