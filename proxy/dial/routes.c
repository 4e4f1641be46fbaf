#include "proxy/dial/routes.h"

#include <string.h>

enum {
    DOWN_MS = 60 * 1000
};

bool routes_apply(const struct connection *conn)
{
    return conn->proxy->pac &&
           !parent_chain_bypasses(&conn->proxy->settings.policy->chain, &conn->target);
}

struct routes *routes_new(struct connection *conn)
{
    struct routes *routes = calloc(1, sizeof *routes);
    if (routes)
        pac_ask(conn->proxy->pac, &conn->target, conn->reach == REACH_PLAIN_HTTP, &routes->query,
                conn->waker);
    return routes;
}

bool routes_are_left(const struct routes *routes)
{
    return routes->taken != (1U << routes->query.answer.count) - 1;
}

static bool was_down(struct proxy *proxy, const struct pac_route *route)
{
    return route->protocol &&
           parent_memory_of(&proxy->parent_memories, &route->endpoint)->down_until >
               uv_now(proxy->loop);
}

static size_t choose(const struct routes *routes, struct proxy *proxy)
{
    const struct pac_answer *answer = &routes->query.answer;
    size_t chosen = answer->count;
    for (size_t i = 0; i < answer->count; i++) {
        if (routes->taken & 1U << i)
            continue;
        if (!was_down(proxy, &answer->routes[i]))
            return i;
        chosen = SMALLER(chosen, i);
    }
    return chosen;
}

/* A company's proxies differ in their first label, as proxy1.corp.example and proxy2 do. */
static bool are_siblings(const struct host *a, const struct host *b)
{
    const char *domain = strchr(a->name, '.');
    const char *other = strchr(b->name, '.');
    return !strcmp(a->name, b->name) || (!host_is_address(a) && domain && other &&
                                         strchr(domain + 1, '.') && !strcmp(domain, other));
}

/* A script gives no login, so that of the configured parent serves. */
static struct parent parent_for(const struct pac_route *route, const struct parent_chain *chain)
{
    struct parent parent = {0};
    const struct parent *configured[] = {&chain->for_tunnels, &chain->for_plain_http};
    for (size_t i = 0; i < COUNT_OF(configured) && !parent.has_login; i++)
        if (configured[i]->has_login &&
            are_siblings(&configured[i]->endpoint.host, &route->endpoint.host))
            parent = *configured[i];
    parent.protocol = route->protocol;
    parent.endpoint = route->endpoint;
    return parent;
}

static void refuse(const struct connection *conn, const char *what, const char *when,
                   struct refusal *refusal)
{
    refusal_set(refusal, REFUSAL_PAC, &conn->target, "the PAC file %.160s %s%s%s",
                conn->proxy->settings.pac->location, what, *when ? " " : "", when);
}

bool routes_take_next(struct routes *routes, struct connection *conn, struct refusal *refusal)
{
    const struct pac_answer *answer = &routes->query.answer;
    size_t index = choose(routes, conn->proxy);
    if (index >= answer->count) {
        refuse(conn, answer->problem, "", refusal);
        return false;
    }
    routes->taken |= 1U << index;
    struct parent parent = parent_for(&answer->routes[index], &conn->proxy->settings.policy->chain);
    if (connection_set_parent(conn, parent.protocol ? &parent : NULL))
        return true;
    refusal_set(refusal, REFUSAL_OVERLOADED, &conn->target, "out of memory");
    return false;
}

void routes_note_down(struct connection *conn)
{
    struct proxy *proxy = conn->proxy;
    if (conn->parent)
        parent_memory_of(&proxy->parent_memories, &conn->parent->endpoint)->down_until =
            uv_now(proxy->loop) + DOWN_MS;
}

void routes_refuse_unanswered(const struct connection *conn, const char *when,
                              struct refusal *refusal)
{
    refuse(conn, pac_describe_wait(conn->proxy->pac), when, refusal);
}

void routes_free(struct routes *routes)
{
    if (routes)
        pac_query_cancel(&routes->query);
    free(routes);
}
