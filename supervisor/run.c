#include "supervisor/run.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "base/screen.h"
#include "files/layer/run_layers.h"
#include "jail/jail.h"
#include "jail/planner.h"
#include "proxy/host_socket.h"
#include "supervisor/control/server.h"
#include "supervisor/inspect/inspection.h"
#include "supervisor/recorded_arguments.h"
#include "supervisor/service.h"
#include "supervisor/unconfined.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

/* How long what the workload sent before its end may stand still until it is given up. */
enum {
    LAST_BYTES_MS = 2000
};

struct run {
    const struct run_request *request;
    const struct backend *backend;
    struct service service;
    struct live live;
    struct control control;
    struct inspection inspection;
    struct run_layers layers;
    struct layer_ticket home_ticket;
    struct plan plan;
    struct jail *jail;
    sigset_t user_mask;
    bool was_launched;
    struct jail_outcome outcome;
};

static bool publish_ports(const struct service *service, const struct backend *backend,
                          struct error *err)
{
    const struct settings *published = &service->config->settings[OPTION_PUBLISH];
    if (published->count && backend->publish_warning)
        notice("%s", backend->publish_warning);
    for (size_t i = 0; !backend->lacks_own_ports && i < published->count; i++)
        if (!host_forward_port(service->proxy, value_port_pair(published->items[i].value), NULL,
                               err))
            return false;
    return true;
}

/* What a reload reads, and so the guard may open for this process. */
static bool list_settings(const struct sources *sources, struct strings *paths)
{
    char record[PATH_MAX];
    for (char folder[PATH_MAX] = ""; project_next_folder(sources->project, folder);)
        if (!project_settings_locate_record(sources->project, folder, record) ||
            !strings_add(paths, record))
            return false;
    return sources_list_files(sources, paths);
}

/* First does what a confined process cannot. */
static bool confine(struct run *run, struct error *err)
{
    struct service *service = &run->service;
    run->control = (struct control){.live = &run->live,
                                    .jail = run->jail,
                                    .secrets = &run->inspection.secrets,
                                    .command = run->plan.command[run->request->first_shown],
                                    .plan = &run->plan};
    struct guard_plan plan = {
        .has_jail = true, .files = run->plan.files, .layers = run->layers, .command_questions = -1};
    struct error unconfined;
    service_prepare_process();
    bool is_ready = service_log_start(service, NULL, err) &&
                    control_open(&run->control, service, err) &&
                    command_questions_connect(&run->control.commands, &plan, err) &&
                    (list_settings(run->request->sources, &plan.settings) || fail_memory(err)) &&
                    service_confine(service, &plan, &unconfined, err);
    strings_clear(&plan.settings);
    fd_close(&plan.command_questions);
    /* The guard empties it now, or else the next run does. */
    run->layers.home.is_throwaway &= !service->guard.has_plan;
    return is_ready && (!unconfined.text[0] || fail(err, "%s", unconfined.text));
}

static bool start_proxy(struct run *run, struct error *err)
{
    struct service *service = &run->service;
    struct proxy_settings own = {.clients = jail_network(run->jail),
                                 .token = jail_token(run->jail),
                                 .authority = run->inspection.authority,
                                 .secrets = &run->inspection.secrets};
    return service_start(service, own, err) && publish_ports(service, run->backend, err) &&
           live_begin(&run->live, service, run->request->sources, err) &&
           control_begin(&run->control, err);
}

static bool await_jail_and_guard(struct run *run, struct error *err)
{
    struct service *service = &run->service;
    struct write_notify_handles handles;
    struct error unconfined;
    return guard_await(&service->guard, &unconfined, err) &&
           (!unconfined.text[0] || fail(err, "%s", unconfined.text)) &&
           jail_await(run->jail, service->proxy, &handles, err) &&
           guard_watch(&service->guard, handles, err) && service_watch_guard(service, err);
}

static void announce_launch(int launched, off_t said)
{
    if (launched >= 0 && !fd_write_all(launched, &said, sizeof said))
        notice("nobody is waiting for this launch any more");
    fd_close(&launched);
}

static bool supervise(struct run *run, struct error *err)
{
    struct service *service = &run->service;
    service->start.detail = run->backend->weaknesses;
    struct jail_events events = {service_stopper(service), {live_reload_and_report, &run->live}};
    /* The jail takes longest, so it gets its plan before the guard takes a processor. */
    bool is_building = jail_build(run->jail, &run->plan, audit_recorder(&service->audit), err);
    layer_ticket_close(&run->home_ticket);
    if (!is_building || !guard_start(&service->guard, err) || !confine(run, err) ||
        !start_proxy(run, err) || !await_jail_and_guard(run, err))
        return false;
    control_serve_delegation(&run->control);
    off_t said = lseek(STDERR_FILENO, 0, SEEK_CUR);
    if (!(run->was_launched = jail_launch(run->jail, &service->loop, events, err)))
        return false;
    announce_launch(run->request->launched, said);
    screen_postpone_notices();
    service_wait(service, 0);
    return true;
}

/* What came meanwhile was meant for the workload. */
static void discard_pending_signals(void)
{
    sigset_t pending;
    sigpending(&pending);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction before;
        if (number != SIGCHLD && sigismember(&pending, number) == 1 &&
            sigaction(number, &(struct sigaction){.sa_handler = SIG_IGN}, &before) == 0)
            sigaction(number, &before, NULL);
    }
}

/* No signal but SIGKILL comes between the command's end and the sweep's. */
static void end_jail(struct run *run)
{
    struct service *service = &run->service;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    watch_stop(&service->guard_watch);
    jail_end(run->jail);
    screen_release_notices();
    enum guard_outcome swept = guard_finish(&service->guard, run->was_launched);
    service->has_lost_guard = swept == GUARD_LOST && run->was_launched;
    discard_pending_signals();
    sigprocmask(SIG_SETMASK, &run->user_mask, NULL);
    run->outcome = jail_finish(run->jail);
    if (swept != GUARD_FINISHED && run->outcome.status == 0)
        run->outcome.status = EXIT_REFUSED;
}

static bool fails_on_denial(const struct config *config, const struct summary *summary)
{
    const char *kinds = config_value(config, OPTION_FAIL_ON_DENY);
    return kinds && ((value_lists(kinds, "net") && summary->network_denials) ||
                     (value_lists(kinds, "file") && summary->file_denials) ||
                     (value_lists(kinds, "exec") && summary->exec_denials));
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
    layer_ticket_close(&run->home_ticket);
    if (run->jail)
        end_jail(run);
    service->limit_reached = run->outcome.limit_reached;
    live_end(&run->live);
    control_end(&run->control);
    if (service->proxy) {
        proxy_finish(service->proxy, service_stopper(service));
        deliver_last_bytes(service, run->outcome.interrupted);
    }
    service_stop(service);
    if (run->outcome.status == 0 && fails_on_denial(config, &service->audit.summary))
        return EXIT_DENIED;
    return run->outcome.status;
}

static bool make_plan(struct run *run, struct error *err)
{
    const struct run_request *request = run->request;
    struct plan_inputs inputs = {.backend = run->backend,
                                 .command = request->command,
                                 .passwords = &run->service.rules->chain.passwords};
    if (!file_inputs_read(&inputs.files, request->config, request->sources->project,
                          inputs.backend->files, err) ||
        !run_layers_take(&run->layers, &run->home_ticket, &inputs.files, err))
        return false;
    inputs.files.audit_log = run->service.audit.everything.path;
    inputs.files.stand_ins = run->inspection.stand_ins;
    if (run->inspection.is_on)
        file_inputs_add_stores(&inputs.files, &run->inspection.image.stores);
    bool is_planned = plan_build(&run->plan, &inputs, err);
    run->plan.home_ticket = &run->home_ticket;
    file_plan_print_notices(&run->plan.files);
    return is_planned && run_layers_make_folders(&run->plan.files, err);
}

static bool prepare(struct run *run, struct error *err)
{
    const struct run_request *request = run->request;
    const struct project *project = request->sources->project;
    struct inspection_sources to_scrub = {
        request->config,  request->sources->given, project,
        request->command, request->arguments,      request->arguments_length};
    if (!inspection_take_secrets(&run->inspection, &to_scrub, err))
        return false;
    run->service.has_checked_secrets = true;
    if (record_scope_of(request->config).args) {
        if (!recorded_arguments_list_secrets(request->config, &run->inspection.secrets,
                                             &run->service.secret_values))
            return fail_memory(err);
        run->service.command = request->command + request->first_shown;
    }
    if (!(run->jail = jail_create(run->backend, plan_limits(request->config), err)) ||
        !inspection_make_ca(&run->inspection, request->config, project, err) ||
        !make_plan(run, err))
        return false;
    /* A new file there would be the jail's to change until it had been covered. */
    if (run->plan.files.holds_audit_log)
        logfile_pin(&run->service.audit.everything);
    return true;
}

int supervisor_run(const struct run_request *request)
{
    const struct config *config = request->config;
    const struct project *project = request->sources->project;
    struct run run = {.request = request,
                      .backend = jail_backend_for(config),
                      .layers = RUN_LAYERS_NONE,
                      .home_ticket = LAYER_TICKET_NONE};
    struct error err;
    struct error lack;
    if (!service_open(&run.service, config, project, &err)) {
        notice("%s", err.text);
        /* In another jail the log fails first, and a writable folder would not help. */
        if ((err.code == EROFS || err.code == EACCES) && !jail_is_possible(&lack))
            notice("besides, %s", lack.text);
        return EXIT_REFUSED;
    }
    run.service.start.exe = request->command[request->first_shown];
    if (config_is(config, OPTION_IF_UNAVAILABLE, "warn") &&
        config_is(config, OPTION_BACKEND, "native") && !jail_is_possible(&lack)) {
        int status = EXIT_REFUSED;
        bool ran = unconfined_run(request, &run.service, &lack, &status, &err);
        return service_close(&run.service, status, ran ? NULL : &err);
    }
    sigprocmask(SIG_SETMASK, NULL, &run.user_mask);
    bool ran = prepare(&run, &err) && supervise(&run, &err);
    int status = conclude(&run, config);
    if (run.service.has_lost_guard)
        ran = fail(
            &err,
            "the file guard has died, so the jail was ended; what the command wrote is unchecked");
    status = service_close(&run.service, status, ran ? NULL : &err);
    live_clear(&run.live);
    jail_free(run.jail);
    plan_clear(&run.plan);
    run_layers_release(&run.layers);
    inspection_clear(&run.inspection);

    /* A shell leaves its loop or script only if the command died of the Ctrl-C itself. */
    if (run.outcome.interrupted) {
        signal(SIGINT, SIG_DFL);
        raise(SIGINT);
    }
    return status;
}
