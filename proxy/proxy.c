#include "proxy/proxy.h"

#include "base/fd.h"
#include "proxy/dial/dial.h"
#include "proxy/dial/resolver.h"
#include "proxy/dns/server.h"
#include "proxy/driver.h"
#include "proxy/gate/log.h"
#include "proxy/gate/questions.h"
#include "proxy/io/platform.h"
#include "proxy/listener.h"
#include "proxy/pac/pac.h"
#include "proxy/tls/layer.h"

#include <string.h>

/* Bundles take long to read, so only runs that need them do. */
static bool prepare_trust(struct proxy *proxy, const struct policy *policy, struct error *err)
{
    bool speaks_tls = proxy->trust.is_read || proxy->pac || proxy->settings.authority ||
                      policy->ca_files.count ||
                      policy->chain.for_tunnels.protocol == PARENT_HTTPS ||
                      policy->chain.for_plain_http.protocol == PARENT_HTTPS;
    return !speaks_tls || ca_trust_read(&proxy->trust, &policy->ca_files, err);
}

static bool copy_token(struct proxy *proxy, struct error *err)
{
    const char *given = proxy->settings.token;
    proxy->settings.token = proxy->token = given ? strdup(given) : NULL;
    return !given || proxy->token || fail_memory(err);
}

struct proxy *proxy_new(uv_loop_t *loop, const struct proxy_settings *settings, struct error *err)
{
    struct proxy *proxy = calloc(1, sizeof *proxy);
    if (!proxy || !(proxy->resolver = resolver_new(loop))) {
        error_set(err, "out of memory");
        free(proxy);
        return NULL;
    }
    proxy->loop = loop;
    proxy->settings = *settings;
    proxy->settings.policy = policy_retain(settings->policy);
    proxy->names.is_on_loopback = settings->clients.routes_only_loopback;
    proxy->spare_fd = -1;
    if ((!settings->pac || (proxy->pac = pac_new(proxy)) || fail_memory(err)) &&
        copy_token(proxy, err) && prepare_trust(proxy, settings->policy, err))
        return proxy;
    proxy_free(proxy);
    return NULL;
}

static void note_own_port(struct proxy *proxy, int fd)
{
    union socket_address address;
    uint16_t port;
    if (getsockname(fd, &address.any, &(socklen_t){sizeof address}) == 0 &&
        ip_from_socket_address(&address.any, &(struct ip){0}, &port))
        proxy->own_ports[port / 8] |= (uint8_t)(1U << port % 8);
}

bool proxy_serve_group(struct proxy *proxy, struct client_group *group, int fd, enum door door,
                       uint16_t port, struct error *err)
{
    static const enum step first_stages[] = {
        [DOOR_PROXY] = STAGE_DOOR_PROXY,     [DOOR_CAPTURE] = STAGE_DOOR_CAPTURE,
        [DOOR_DNS] = STAGE_DOOR_DNS,         [DOOR_HOST_PORT] = STAGE_DOOR_HOST_PORT,
        [DOOR_PUBLISH] = STAGE_DOOR_PUBLISH,
    };
    if (door == DOOR_DNS_UDP)
        return dns_serve_datagrams(proxy, group, fd, err);
    if (door != DOOR_HOST_PORT && door != DOOR_PUBLISH)
        note_own_port(proxy, fd);
    return listener_open(proxy, group, fd, first_stages[door], port, err);
}

bool proxy_serve(struct proxy *proxy, int fd, enum door door, uint16_t port, struct error *err)
{
    return proxy_serve_group(proxy, NULL, fd, door, port, err);
}

void proxy_close_group(struct proxy *proxy, struct client_group *group)
{
    group->clients = (struct client_network){0};
    dns_stop(&group->dns);
    for (struct listener *listener = LIST_FIRST(&proxy->listeners), *next; listener;
         listener = next) {
        next = LIST_NEXT(listener, link);
        if (listener->group == group) {
            listener_accept_all(listener);
            listener_close(listener);
        }
    }
}

static bool is_same_parent(const struct parent *a, const struct parent *b)
{
    return a->protocol == b->protocol && endpoint_equals(&a->endpoint, &b->endpoint) &&
           !strcmp(a->user, b->user) && !strcmp(a->password, b->password);
}

/* False if the new policy has another parent. A tunnel through the old one can stay. */
static bool keeps_parent(struct connection *conn)
{
    const struct parent_chain *chain = &conn->proxy->settings.policy->chain;
    if (!conn->parent || conn->proxy->pac ||
        is_same_parent(conn->parent, conn->reach == REACH_PLAIN_HTTP ? &chain->for_plain_http
                                                                     : &chain->for_tunnels))
        return true;
    if (!conn->origin)
        connection_set_parent(conn, NULL);
    return false;
}

static void apply_new_policy(struct connection *conn)
{
    bool lost_parent = !keeps_parent(conn);
    struct refusal refusal;
    bool is_denied = (conn->origin || conn->dial) && !gate_still_admits(conn, &refusal);
    if (is_denied)
        gate_log_refusal(conn, &refusal);
    if (is_denied || lost_parent)
        dial_cancel(conn);
    if (is_denied || (lost_parent && conn->origin && conn->forwards_http)) {
        stream_reset_on_close(conn->client);
        driver_close(conn);
        return;
    }
    tls_replace_trust(conn->dial ? dial_stream(conn) : conn->origin, &conn->proxy->trust);
    if (lost_parent)
        driver_advance(conn);
}

bool proxy_replace_policy(struct proxy *proxy, const struct policy *policy, struct error *err)
{
    if (!names_check_policy(&proxy->names, policy, err) || !prepare_trust(proxy, policy, err))
        return false;
    const struct policy *old = proxy->settings.policy;
    if (!is_same_parent(&old->chain.for_plain_http, &policy->chain.for_plain_http) ||
        !is_same_parent(&old->chain.for_tunnels, &policy->chain.for_tunnels))
        parent_memories_clear(&proxy->parent_memories);
    proxy->settings.policy = policy_retain(policy);
    policy_release(&old);
    for (struct connection *conn = LIST_FIRST(&proxy->connections), *next; conn; conn = next) {
        next = LIST_NEXT(conn, link);
        apply_new_policy(conn);
    }
    questions_review(proxy);
    return true;
}

static void close_listeners(struct proxy *proxy)
{
    while (!LIST_EMPTY(&proxy->listeners))
        listener_close(LIST_FIRST(&proxy->listeners));
    dns_stop(&proxy->dns);
}

size_t proxy_questions(const struct proxy *proxy, struct pending_question *out, size_t most)
{
    return questions_list(proxy, out, most);
}

uint64_t proxy_question_id(const struct proxy *proxy, const char *host)
{
    return questions_id(proxy, host);
}

void proxy_answer(struct proxy *proxy, const char *host, bool granted)
{
    questions_answer(proxy, host, granted);
}

void proxy_drain(struct proxy *proxy, struct waker done)
{
    struct listener *listener;
    LIST_FOREACH (listener, &proxy->listeners, link)
        listener_accept_all(listener);
    close_listeners(proxy);
    proxy->draining = true;

    for (struct connection *conn = LIST_FIRST(&proxy->connections), *next; conn; conn = next) {
        next = LIST_NEXT(conn, link);
        driver_advance(conn);
    }
    if (LIST_EMPTY(&proxy->connections))
        done.wake(done.owner);
    else
        proxy->when_idle = done;
}

void proxy_finish(struct proxy *proxy, struct waker done)
{
    proxy->clients_gone = true;
    proxy->settings.clients = (struct client_network){0};
    proxy_drain(proxy, done);
}

uint64_t proxy_progress(const struct proxy *proxy)
{
    uint64_t sum = 0;
    const struct connection *conn;
    LIST_FOREACH (conn, &proxy->connections, link) {
        const struct stream *outward = conn->origin ? conn->origin : conn->client;
        sum += outward->sent - platform_unsent(outward->fd);
    }
    return sum;
}

void proxy_log_progress(struct proxy *proxy)
{
    struct connection *conn;
    LIST_FOREACH (conn, &proxy->connections, link)
        gate_log_progress(conn);
}

void proxy_free(struct proxy *proxy)
{
    if (!proxy)
        return;
    proxy->when_idle = (struct waker){0};
    close_listeners(proxy);
    while (!LIST_EMPTY(&proxy->connections))
        driver_abort(LIST_FIRST(&proxy->connections));
    if (proxy->log_due.handle)
        proxy_flush_log(proxy);
    questions_clear(proxy);
    timer_stop(&proxy->reset_check);
    pac_free(proxy->pac);
    resolver_free(proxy->resolver);
    interfaces_clear(&proxy->interfaces);
    names_clear(&proxy->names);
    parent_memories_clear(&proxy->parent_memories);
    ca_trust_clear(&proxy->trust);
    pipe_pool_clear(&proxy->pipes);
    fd_close(&proxy->spare_fd);
    policy_release(&proxy->settings.policy);
    free(proxy->token);
    free(proxy);
}
