#include "proxy/http/filter.h"

#include "conf/values.h"
#include "proxy/http/rewrite.h"

#include <ctype.h>
#include <string.h>

/* Where a request may end up: the target, the TLS server name, and what its head names. */
struct sites {
    struct endpoint items[5];
    size_t count;
};

static bool refuse(const struct connection *conn, enum refusal_kind kind, const char *why,
                   struct refusal *refusal)
{
    refusal_set(refusal, kind, &conn->target, "%s", why);
    return false;
}

static void add_site(struct sites *sites, const struct host *host)
{
    for (size_t i = 0; i < sites->count; i++)
        if (!strcmp(sites->items[i].host.name, host->name))
            return;
    sites->items[sites->count++] = (struct endpoint){*host, sites->items[0].port};
}

static bool admit_named(struct connection *conn, struct span authority, const char *what,
                        struct sites *sites, struct refusal *refusal)
{
    struct endpoint named;
    if (!gate_parse_authority(authority, conn->target.port, &named, refusal))
        return false;
    if (conn->inspected_name && strcmp(conn->inspected_name, named.host.name) != 0) {
        refusal_set(refusal, REFUSAL_MISDIRECTED, &conn->target, "the %s in this tunnel is %s",
                    what, named.host.name);
        return false;
    }
    if (!conn->inspected_name && !gate_admit_inner(conn, &named.host, what, refusal))
        return false;
    add_site(sites, &named.host);
    return true;
}

static bool admit_field(struct connection *conn, const struct request *request, const char *name,
                        struct sites *sites, struct refusal *refusal)
{
    struct span value = {"", 0};
    if (http_find_field(request->head, name, &value) > 1)
        return refuse(conn, REFUSAL_BAD_REQUEST, "the request has more than one Host", refusal);
    return !value.length || admit_named(conn, value, name, sites, refusal);
}

static bool admit_hosts(struct connection *conn, const struct request *request, struct sites *sites,
                        struct refusal *refusal)
{
    struct endpoint certified;
    if (conn->inspected_name &&
        !gate_parse_host(span_of(conn->inspected_name), conn->target.port, &certified, refusal))
        return false;
    if (conn->inspected_name)
        add_site(sites, &certified.host);
    if (!admit_field(conn, request, "Host", sites, refusal) ||
        !admit_field(conn, request, ":authority", sites, refusal))
        return false;
    struct http_url url;
    if (!strcmp(request->method, "CONNECT") && request->target.length)
        return admit_named(conn, request->target, "CONNECT target", sites, refusal);
    return !http_split_url(request->target, &url) ||
           admit_named(conn, url.authority, "URL", sites, refusal);
}

static bool any_site(const struct connection *conn, const struct sites *sites,
                     bool (*test)(const struct request_policy *, const struct endpoint *))
{
    for (size_t i = 0; i < sites->count; i++)
        if (test(&conn->proxy->settings.policy->requests, &sites->items[i]))
            return true;
    return false;
}

static struct span path_of(const struct request *request)
{
    struct http_url url;
    bool is_url = http_split_url(request->target, &url);
    struct span path = is_url ? url.path : request->target;
    path.length = span_find(path, "?");
    return is_url && !path.length ? span_of("/") : path;
}

/* After any other upgrade, requests could go on where the filter does not see them. */
static void limit_upgrade(struct request *request, bool is_covered)
{
    struct span protocols;
    size_t count = http_find_field(request->head, "Upgrade", &protocols);
    request->opens_websocket = count == 1 && span_equals_nocase(protocols, "websocket");
    if (!request->opens_websocket &&
        (is_covered || http_field_lists(request->head, "Upgrade", span_of("h2c")) ||
         http_field_lists(request->head, "Upgrade", span_of("h2")))) {
        http_drop_field(request->head, "Upgrade");
        http_drop_field(request->head, "HTTP2-Settings");
    }
}

/* CGI turns both '-' and '_' into '_', so either spelling may count. */
static bool overrides_request(struct span name)
{
    char spelled[32] = "";
    for (size_t i = 0; name.length < sizeof spelled && i < name.length; i++)
        spelled[i] = (char)(name.data[i] == '_' ? '-' : tolower((unsigned char)name.data[i]));
    return value_lists("x-http-method-override,x-http-method,x-method-override,x-original-url,"
                       "x-rewrite-url",
                       spelled);
}

static const char *find_ambiguity(const struct request *request)
{
    struct http_field field;
    for (size_t position = 0; http_next_field(request->head, &position, &field);)
        if (overrides_request(field.name))
            return "a header could make it another request than the rules see";
    return span_find(request->target, "#") < request->target.length
               ? "the target has a '#', which servers read in different ways"
               : NULL;
}

static bool admit_by_rules(struct connection *conn, struct request *request,
                           const struct sites *sites, struct refusal *refusal)
{
    const char *ambiguity = find_ambiguity(request);
    if (ambiguity)
        return refuse(conn, REFUSAL_AMBIGUOUS, ambiguity, refusal);
    struct request_facts facts = {request->method, path_of(request),
                                  request->has_body || request->opens_websocket};
    for (size_t i = 0; i < sites->count; i++)
        if (!gate_admit_request(conn, &sites->items[i], facts, request->record, refusal))
            return false;
    return true;
}

static bool find_in_head(const struct secret *secret, struct http_message *head, bool inserts_real)
{
    bool found = false;
    struct http_field field;
    for (size_t position = 0; http_next_field(head, &position, &field);)
        if (field.name.data[0] != ':' && !span_equals_nocase(field.name, "Host"))
            found |= secret_find(secret, http_writable(head, field.value), field.value.length,
                                 inserts_real);
    return found;
}

static bool verifies_target(const struct connection *conn)
{
    return conn->inspected_name ? !strcmp(conn->inspected_name, conn->target.host.name)
                                : conn->reach == REACH_HTTPS && !conn->stays_in_jail;
}

/* The real value is sent only to a host that the proxy looked up and verified by TLS. */
static void swap_secret(struct connection *conn, struct request *request,
                        const struct secret *secret)
{
    bool is_its_host = secret_is_for(secret, &conn->target);
    bool inserts_real = is_its_host && verifies_target(conn);
    bool is_in_url =
        memmem(request->target.data, request->target.length, secret->stand_in, secret->length);
    bool is_in_head = find_in_head(secret, request->head, inserts_real);
    if (!is_in_url && (inserts_real || !is_in_head))
        return;
    struct refusal note;
    refusal_set(&note, REFUSAL_SECRET_WITHHELD, &conn->target,
                "it got the stand-in for %s, since %s", secret->name,
                !is_its_host    ? "the secret is not for this host"
                : !inserts_real ? "a secret goes only over verified TLS"
                                : "a secret goes only in a header");
    note.request = request->record;
    gate_log_refusal(conn, &note);
}

static void swap_secrets(struct connection *conn, struct request *request)
{
    const struct secrets *secrets = conn->proxy->settings.secrets;
    for (size_t i = 0; secrets && i < secrets->count; i++)
        swap_secret(conn, request, &secrets->items[i]);
    if (secrets && gate_reaches_secrets_host(conn)) {
        request->mask.replacements = &secrets->replacements;
        /* The mask cannot see into what is compressed. */
        http_drop_field(request->head, "Accept-Encoding");
        bool takes_trailers = http_field_lists(request->head, "TE", span_of("trailers"));
        http_drop_field(request->head, "TE");
        if (takes_trailers) /* gRPC insists on it */
            http_add_field(request->head, span_of("te"), span_of("trailers"));
        http_drop_field(request->head, "grpc-accept-encoding");
        http_drop_field(request->head, "Sec-WebSocket-Extensions");
        http_add_field(request->head, span_of("accept-encoding"), span_of("identity"));
    }
}

static bool inspect(struct connection *conn, struct request *request, const struct sites *sites,
                    struct refusal *refusal)
{
    bool is_covered = any_site(conn, sites, request_policy_covers);
    if (!strcmp(request->method, "CONNECT") && (is_covered || conn->inspected_name))
        return refuse(conn, REFUSAL_OPAQUE, "a CONNECT in the tunnel would escape inspection",
                      refusal);
    /* Dropping a field moves those behind it, so the caller's view of the target is copied. */
    AUTO_BUFFER struct buffer target = {0};
    buffer_add_span(&target, request->target);
    request->target = buffer_span(&target);
    limit_upgrade(request, is_covered || conn->reach == REACH_HTTPS);
    if (target.failed)
        return refuse(conn, REFUSAL_OVERLOADED, "out of memory", refusal);
    if ((is_covered && !admit_by_rules(conn, request, sites, refusal)) ||
        !gate_can_record(conn, refusal))
        return false;
    swap_secrets(conn, request);
    return true;
}

static bool admit(struct connection *conn, struct request *request, struct refusal *refusal)
{
    if (conn->origin_failure) {
        *refusal = *conn->origin_failure;
        return false;
    }
    struct sites sites = {{conn->target}, 1};
    bool is_admitted = !request->names_own_hosts || admit_hosts(conn, request, &sites, refusal);
    if (!conn->inspected_name && !any_site(conn, &sites, request_policy_inspects) &&
        !any_site(conn, &sites, request_policy_covers))
        return is_admitted;
    request->record = gate_begin_request(conn, sites.items[sites.count - 1].host.name,
                                         request->method, path_of(request));
    if (!request->record)
        return refuse(conn, REFUSAL_OVERLOADED, "out of memory", refusal);
    request->record->is_admitted = is_admitted && inspect(conn, request, &sites, refusal);
    refusal->request = request->record;
    return request->record->is_admitted;
}

bool filter_request(struct connection *conn, struct request *request, struct refusal *refusal)
{
    bool is_admitted = admit(conn, request, refusal);
    request->method = NULL;
    request->target = (struct span){0};
    request->head = NULL;
    return is_admitted;
}

void filter_response(const struct connection *conn, struct request *request,
                     struct http_message *head, unsigned status)
{
    if (!request->record)
        return;
    const struct strings *stripped = &conn->proxy->settings.policy->requests.stripped_fields;
    for (size_t i = 0; i < stripped->count; i++)
        http_drop_field(head, stripped->items[i]);
    request->record->status = status ? status : request->record->status;
    if (!request->mask.replacements)
        return;
    replacements_apply(request->mask.replacements, buffer_bytes(&head->text),
                       buffer_length(&head->text));
    if (http_is_grpc(head))
        request->mask.boundary = BOUNDARY_GRPC_MESSAGE;
}

void filter_finish(struct connection *conn, struct request *request, uint64_t up, uint64_t down)
{
    gate_end_request(conn, request->record, up, down);
    mask_clear(&request->mask);
    *request = (struct request){0};
}
