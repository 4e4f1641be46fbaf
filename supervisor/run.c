#include "supervisor/run.h"

#include "conf/values.h"
#include "supervisor/exit_status.h"
#include "supervisor/files/backstop.h"
#include "supervisor/host_socket.h"
#include "supervisor/jail.h"
#include "supervisor/service.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

/* How long what the workload sent before its end may stand still until it is given up. */
enum {
    LAST_BYTES_MS = 2000
};

struct run {
    struct service service;
    struct plan plan;
    struct jail *jail;
    struct backstop backstop;
    struct jail_outcome outcome;
};

/* Browsers try both addresses of localhost, so a server on either means that the port is taken. */
static bool publish_port(struct proxy *proxy, struct port_pair pair, struct error *err)
{
    const struct ip addresses[] = {IP_LOOPBACK_V4, IP_LOOPBACK_V6};
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        int fd = host_listen(&(struct endpoint){host_from_address(&addresses[i]), pair.host}, err);
        if (fd < 0 && i > 0 && (err->code == EAFNOSUPPORT || err->code == EADDRNOTAVAIL))
            continue;
        if (fd < 0) {
            error_prefix(err, "--publish %u", pair.host);
            return fail_advising(err, "Choose another port on the host: --publish OTHER:%u",
                                 pair.jail);
        }
        if (!proxy_serve(proxy, fd, DOOR_PUBLISH, pair.jail, err))
            return false;
    }
    return true;
}

static bool publish_ports(const struct service *service, struct error *err)
{
    const struct settings *published = &service->config->settings[OPTION_PUBLISH];
    for (size_t i = 0; i < published->count; i++)
        if (!publish_port(service->proxy, value_port_pair(published->items[i].value), err))
            return false;
    return true;
}

static bool supervise(struct run *run, struct error *err)
{
    struct service *service = &run->service;
    struct event start = {
        .path = run->plan.workspace,
        .exe = run->plan.command[0],
        .detail = jail_guards_sockets() ? NULL : "host sockets are masked only as found at launch"};
    if (!(run->jail = jail_create(&run->plan, &service->audit, err)) ||
        !service_start(service, start, jail_network(run->jail), err) ||
        !publish_ports(service, err) || !jail_await(run->jail, service->proxy, err) ||
        !backstop_begin(&run->backstop, &run->plan.files, &service->audit, &service->loop, err) ||
        !jail_launch(run->jail, &service->loop, service_stopper(service), err))
        return false;
    service_wait(service, 0);
    return true;
}

static bool fails_on_denial(const struct config *config, const struct summary *summary)
{
    const char *kinds = config_value(config, OPTION_FAIL_ON_DENY);
    return kinds && ((value_lists(kinds, "net") && summary->network_denials) ||
                     (value_lists(kinds, "file") && summary->file_denials));
}

/* The kernel would go on sending after a bare command's end, for as long as the peer reads. */
static void deliver_last_bytes(struct service *service, bool interrupted)
{
    uint64_t before;
    do
        before = proxy_progress(service->proxy);
    while (!service_wait(service, interrupted ? 1 : LAST_BYTES_MS) && !interrupted &&
           proxy_progress(service->proxy) != before);
}

static int conclude(struct run *run, const struct config *config)
{
    struct service *service = &run->service;
    if (run->jail)
        run->outcome = jail_destroy(run->jail);
    service->limit_reached = run->outcome.limit_reached;
    if (!backstop_end(&run->backstop, run->outcome.may_have_written) && run->outcome.status == 0)
        run->outcome.status = EXIT_REFUSED;
    if (service->proxy) {
        proxy_finish(service->proxy, service_stopper(service));
        deliver_last_bytes(service, run->outcome.interrupted);
    }
    service_stop(service);
    if (run->outcome.status == 0 && fails_on_denial(config, &service->audit.summary))
        return EXIT_DENIED;
    return run->outcome.status;
}

int supervisor_run(const struct config *config, const struct project *project, char *const *command)
{
    struct run run = {0};
    struct error err;
    if (!service_open(&run.service, config, project, &err)) {
        notice("%s", err.text);
        return EXIT_REFUSED;
    }
    struct plan_sources sources = {config,
                                   project,
                                   &run.service.chain,
                                   command,
                                   {run.service.audit.path, jail_guards_sockets()}};
    bool ran = plan_build(&run.plan, &sources, &err) && supervise(&run, &err);
    int status = service_close(&run.service, conclude(&run, config), ran ? NULL : &err);
    if (run.plan.files.config && run.plan.files.workspace_layer.lock >= 0 && !run.plan.quiet &&
        layer_started_at(&run.plan.files.workspace_layer, &(struct timespec){0}))
        notice("changes wait in the overlay: see `sandy-net diff`, then `apply` or `discard`");
    plan_clear(&run.plan);

    /* A shell leaves its loop or script only if the command died of the Ctrl-C itself. */
    if (run.outcome.interrupted) {
        signal(SIGINT, SIG_DFL);
        raise(SIGINT);
    }
    return status;
}
