#include "proxy/state.h"

#include "base/fd.h"
#include "proxy/dial/resolver.h"
#include "proxy/dns/server.h"
#include "proxy/door/door.h"
#include "proxy/gate/questions.h"
#include "proxy/io/platform.h"
#include "proxy/listener.h"

#include <string.h>

/* Bundles take long to read, so only runs that need them do. */
static bool prepare_trust(struct proxy *proxy, const struct proxy_settings *settings,
                          struct error *err)
{
    bool speaks_tls = proxy->settings.authority || settings->ca_files->count ||
                      settings->chain->for_tunnels.protocol == PARENT_HTTPS ||
                      settings->chain->for_plain_http.protocol == PARENT_HTTPS;
    return !speaks_tls || ca_trust_read(&proxy->trust, settings->ca_files, err);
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
    proxy->spare_fd = -1;
    if (prepare_trust(proxy, settings, err))
        return proxy;
    proxy_free(proxy);
    return NULL;
}

bool proxy_serve(struct proxy *proxy, int fd, enum door door, uint16_t port, struct error *err)
{
    static const struct stage *const first_stages[] = {
        [DOOR_PROXY] = &door_proxy,         [DOOR_CAPTURE] = &door_capture, [DOOR_DNS] = &door_dns,
        [DOOR_HOST_PORT] = &door_host_port, [DOOR_PUBLISH] = &door_publish,
    };
    if (door == DOOR_DNS_UDP)
        return dns_serve_datagrams(proxy, fd, err);
    return listener_open(proxy, fd, first_stages[door], port, err);
}

static bool is_same_parent(const struct parent *a, const struct parent *b)
{
    return a->protocol == b->protocol && endpoint_equals(&a->endpoint, &b->endpoint) &&
           !strcmp(a->user, b->user) && !strcmp(a->password, b->password);
}

/* A tunnel through the old parent can stay; what still has to talk to that parent cannot. */
static void review(struct connection *conn, const struct parent_chain *old)
{
    const struct parent_chain *chain = conn->proxy->settings.chain;
    const struct parent *successor =
        conn->parent == &old->for_tunnels ? &chain->for_tunnels : &chain->for_plain_http;
    bool lost_parent = conn->parent && !is_same_parent(conn->parent, successor);
    conn->parent = conn->parent && !lost_parent ? successor : NULL;
    struct refusal refusal;
    bool is_denied = (conn->origin || conn->dial) && !gate_still_admits(conn, &refusal);
    if (is_denied)
        gate_log_refusal(conn, &refusal);
    if (is_denied || lost_parent)
        dial_cancel(conn);
    if (is_denied || (lost_parent && conn->origin && conn->forwards_http)) {
        stream_reset_on_close(conn->client);
        connection_close(conn);
    } else if (lost_parent) {
        connection_advance(conn);
    }
}

bool proxy_reconfigure(struct proxy *proxy, const struct proxy_settings *settings,
                       struct error *err)
{
    if (!prepare_trust(proxy, settings, err))
        return false;
    const struct parent_chain *old = proxy->settings.chain;
    proxy->parent_wants_negotiate[0] &=
        is_same_parent(&old->for_plain_http, &settings->chain->for_plain_http);
    proxy->parent_wants_negotiate[1] &=
        is_same_parent(&old->for_tunnels, &settings->chain->for_tunnels);
    proxy->settings.policy = settings->policy;
    proxy->settings.chain = settings->chain;
    proxy->settings.connect_timeout_ms = settings->connect_timeout_ms;
    for (struct connection *conn = LIST_FIRST(&proxy->connections), *next; conn; conn = next) {
        next = LIST_NEXT(conn, link);
        review(conn, old);
    }
    questions_review(proxy);
    return true;
}

static void close_listeners(struct proxy *proxy)
{
    while (!LIST_EMPTY(&proxy->listeners))
        listener_close(LIST_FIRST(&proxy->listeners));
    dns_stop(proxy);
}

void proxy_drain(struct proxy *proxy, struct waker done)
{
    struct listener *listener;
    LIST_FOREACH (listener, &proxy->listeners, link)
        listener_accept(listener, SOMAXCONN);
    close_listeners(proxy);
    proxy->draining = true;

    for (struct connection *conn = LIST_FIRST(&proxy->connections), *next; conn; conn = next) {
        next = LIST_NEXT(conn, link);
        connection_advance(conn);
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

void proxy_free(struct proxy *proxy)
{
    if (!proxy)
        return;
    proxy->when_idle = (struct waker){0};
    close_listeners(proxy);
    while (!LIST_EMPTY(&proxy->connections))
        connection_cut(LIST_FIRST(&proxy->connections));
    questions_clear(proxy);
    timer_stop(&proxy->patrol);
    resolver_free(proxy->resolver);
    interfaces_clear(&proxy->interfaces);
    names_clear(&proxy->names);
    ca_trust_clear(&proxy->trust);
    pipe_pool_clear(&proxy->pipes);
    fd_close(&proxy->spare_fd);
    free(proxy);
}
