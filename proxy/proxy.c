#include "proxy/state.h"

#include "base/fd.h"
#include "ca/trust.h"
#include "proxy/dial/resolver.h"
#include "proxy/dns/server.h"
#include "proxy/door.h"
#include "proxy/io/platform.h"
#include "proxy/listener.h"

/* TLS takes long to set up, so only runs that need it do. */
static bool prepare_parent_trust(struct proxy *proxy, struct error *err)
{
    const struct proxy_settings *settings = &proxy->settings;
    if (!settings->parent_ca && settings->chain->for_tunnels.protocol != PARENT_HTTPS &&
        settings->chain->for_plain_http.protocol != PARENT_HTTPS)
        return true;
    proxy->parent_trust = trust_new_client_context(settings->parent_ca, err);
    return proxy->parent_trust;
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
    if (prepare_parent_trust(proxy, err))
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
    timer_stop(&proxy->patrol);
    resolver_free(proxy->resolver);
    interfaces_clear(&proxy->interfaces);
    names_clear(&proxy->names);
    SSL_CTX_free(proxy->parent_trust);
    pipe_pool_clear(&proxy->pipes);
    fd_close(&proxy->spare_fd);
    free(proxy);
}
