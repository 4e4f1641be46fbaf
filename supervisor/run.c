#include "supervisor/run.h"

#include "conf/values.h"
#include "supervisor/exit_status.h"
#include "supervisor/jail.h"
#include "supervisor/service.h"

#include <signal.h>
#include <unistd.h>

/* How long what the workload sent just before its end may take to leave. */
enum {
    LAST_BYTES_MS = 2000
};

struct run {
    struct service service;
    struct plan plan;
    struct jail *jail;
    struct jail_outcome outcome;
};

static bool take_socket(void *context, enum jail_socket role, int fd, struct error *err)
{
    (void)role;
    const struct run *run = context;
    return proxy_serve(run->service.proxy, fd, err);
}

static bool supervise(struct run *run, struct error *err)
{
    struct service *service = &run->service;
    struct event start = {.path = run->plan.workspace, .exe = run->plan.command[0]};
    if (!(run->jail = jail_create(&run->plan, err)) || !service_start(service, start, err) ||
        !jail_await(run->jail, take_socket, run, err) ||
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

static int conclude(struct run *run, const struct config *config)
{
    struct service *service = &run->service;
    if (run->jail)
        run->outcome = jail_destroy(run->jail);
    if (service->proxy) {
        proxy_finish(service->proxy, service_stopper(service));
        service_wait(service, run->outcome.signalled ? 1 : LAST_BYTES_MS);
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
    bool ran = plan_build(&run.plan, project, command, &err) && supervise(&run, &err);
    int status = conclude(&run, config);
    if (!ran) {
        notice("%s", err.text);
        status = EXIT_REFUSED;
    }
    service_close(&run.service, status, ran ? NULL : &err);
    plan_clear(&run.plan);

    /* A shell leaves its loop or script only if the command died of the Ctrl-C itself. */
    if (run.outcome.interrupted) {
        signal(SIGINT, SIG_DFL);
        raise(SIGINT);
    }
    return status;
}
