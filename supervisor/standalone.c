#include "supervisor/standalone.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "ca/ca_source.h"
#include "conf/values.h"
#include "proxy/host_socket.h"
#include "supervisor/service.h"

enum {
    DRAIN_MS = 25000 /* within the 30 s that container managers usually wait */
};

static bool check_address(const struct service *service, const struct endpoint *address,
                          struct error *err)
{
    if (!host_is_loopback(&address->host) && !config_value(service->config, OPTION_TOKEN))
        return fail(err,
                    "others can reach %s, so listening there needs a token; set "
                    "SANDY_PROXY_TOKEN, and let clients give it as the proxy's password",
                    address->host.name);
    const struct parent *parents[] = {&service->rules->chain.for_tunnels,
                                      &service->rules->chain.for_plain_http};
    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        const struct endpoint *parent = &parents[i]->endpoint;
        if (parents[i]->protocol && parent->port == address->port &&
            (host_is_loopback(&parent->host) || endpoint_equals(parent, address)))
            return fail(err, "the parent proxy would be this proxy itself; name another with "
                             "--upstream-proxy, or give --upstream-proxy none");
    }
    return true;
}

static void on_signal(uv_signal_t *handle, int number)
{
    (void)number;
    struct waker stopper = service_stopper(handle->data);
    stopper.wake(stopper.owner);
}

/* The first signal starts the drain, and a second one cuts it short. */
static void serve_until_signalled(struct service *service, const struct endpoint *address,
                                  const struct error *unconfined)
{
    static const int numbers[] = {SIGTERM, SIGINT};
    uv_signal_t handles[COUNT_OF(numbers)];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        uv_signal_init(&service->loop, &handles[i]);
        handles[i].data = service;
        uv_signal_start(&handles[i], on_signal, numbers[i]);
    }
    signal(SIGUSR1, SIG_IGN); /* it reloads a jail, and must not end a proxy that it reaches too */
    char shown[ENDPOINT_TEXT_SIZE];
    notice("listening on %s", endpoint_format(address, shown));
    if (unconfined->text[0]) /* a container may forbid filters */
        notice("%s; the rules hold all the same", unconfined->text);
    service_wait(service, 0);
    proxy_drain(service->proxy, service_stopper(service));
    service_wait(service, service->has_lost_guard ? 1 : DRAIN_MS);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        uv_close((uv_handle_t *)&handles[i], NULL);
    service_stop(service);
}

static bool confine(struct service *service, struct error *unconfined, struct error *err)
{
    struct guard_plan plan = {.layers = RUN_LAYERS_NONE};
    struct error guard_unconfined;
    service_prepare_process();
    if (!guard_start(&service->guard, err) || !service_log_start(service, NULL, err) ||
        !service_confine(service, &plan, unconfined, err) ||
        !guard_await(&service->guard, &guard_unconfined, err))
        return false;
    if (!unconfined->text[0])
        *unconfined = guard_unconfined;
    return true;
}

static bool serve(struct service *service, struct authority *authority, struct error *err)
{
    struct endpoint address = value_listen_address(config_value(service->config, OPTION_LISTEN));
    AUTO_CLOSE int fd = -1;
    if (!check_address(service, &address, err) || (fd = host_listen(&address, NULL, err)) < 0)
        return false;
    service->start = (struct event){.addr = address.host.name, .port = address.port};
    struct error unconfined;
    if (!confine(service, &unconfined, err) ||
        !service_start(service,
                       (struct proxy_settings){.token = config_value(service->config, OPTION_TOKEN),
                                               .authority = authority},
                       err) ||
        !proxy_serve(service->proxy, fd_take(&fd), DOOR_PROXY, 0, err) ||
        !service_watch_guard(service, err))
        return false;
    serve_until_signalled(service, &address, &unconfined);
    return !service->has_lost_guard || fail(err, "the file guard has died, so the proxy ends");
}

int supervisor_serve(const struct config *config, const struct project *project)
{
    struct service service;
    struct error err;
    if (!service_open(&service, config, project, &err)) {
        notice("%s", err.text);
        return EXIT_REFUSED;
    }
    struct authority *authority = NULL;
    bool served = (!request_policy_needs_ca(config) ||
                   (authority = ca_source_load(config, project, false, &err))) &&
                  serve(&service, authority, &err);
    service_stop(&service);
    authority_free(authority);
    return service_close(&service, EXIT_SUCCESS, served ? NULL : &err);
}
