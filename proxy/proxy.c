#include "proxy/state.h"

#include "base/fd.h"
#include "proxy/connection.h"
#include "proxy/dial/resolver.h"
#include "proxy/door.h"
#include "proxy/listener.h"

struct proxy *proxy_new(uv_loop_t *loop, const struct proxy_settings *settings, struct error *err)
{
    struct proxy *proxy = calloc(1, sizeof *proxy);
    if (!proxy || !(proxy->resolver = resolver_new(loop))) {
        error_set(err, "cannot start the proxy: out of memory or descriptors");
        free(proxy);
        return NULL;
    }
    proxy->loop = loop;
    proxy->settings = *settings;
    proxy->spare_fd = -1;
    return proxy;
}

bool proxy_serve(struct proxy *proxy, int listener, struct error *err)
{
    return listener_open(proxy, listener, &door_proxy, err);
}

static void close_listeners(struct proxy *proxy)
{
    while (!LIST_EMPTY(&proxy->listeners))
        listener_close(LIST_FIRST(&proxy->listeners));
}

void proxy_finish(struct proxy *proxy, struct waker done)
{
    proxy->clients_gone = true;
    struct listener *listener;
    LIST_FOREACH (listener, &proxy->listeners, link)
        listener_accept(listener, SIZE_MAX);
    close_listeners(proxy);

    for (struct connection *conn = LIST_FIRST(&proxy->connections), *next; conn; conn = next) {
        next = LIST_NEXT(conn, link);
        connection_advance(conn);
    }
    if (LIST_EMPTY(&proxy->connections))
        done.wake(done.owner);
    else
        proxy->when_idle = done;
}

void proxy_free(struct proxy *proxy)
{
    if (!proxy)
        return;
    proxy->when_idle = (struct waker){0};
    close_listeners(proxy);
    while (!LIST_EMPTY(&proxy->connections))
        connection_close(LIST_FIRST(&proxy->connections));
    resolver_free(proxy->resolver);
    interfaces_clear(&proxy->interfaces);
    pipe_pool_clear(&proxy->pipes);
    fd_close(&proxy->spare_fd);
    free(proxy);
}
