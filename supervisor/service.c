#include "supervisor/service.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "ca/ca_source.h"
#include "conf/values.h"
#include "supervisor/abort_handler.h"
#include "supervisor/inspect/secret_source.h"
#include "supervisor/own_files.h"
#include "supervisor/start_record.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

struct retention service_log_retention(const struct config *config)
{
    return (struct retention){value_bytes(config_value(config, OPTION_LOG_SIZE)),
                              value_number(config_value(config, OPTION_LOG_KEEP))};
}

enum {
    PROGRESS_INTERVAL_MS = 1000, /* counts are written every other time */
};

static bool open_log(struct service *service, const struct project *project, struct error *err)
{
    const char *given = config_value(service->config, OPTION_AUDIT_LOG);
    char path[PATH_MAX];
    if (given && (!project_absolute_path(project, given, path, err) ||
                  !project_check_links(project, path, NULL, err)))
        return fail_within(err, "--audit-log");
    return audit_open(&service->audit, project->folder, given ? path : NULL,
                      service_log_retention(service->config), err);
}

static const struct policy *build_policy(const struct service *service, const struct config *config,
                                         struct error *err)
{
    AUTO_STRINGS struct strings ca_files = {0};
    return ca_source_list_trusted(config, service->project, &ca_files, err)
               ? policy_new(config, &ca_files, service->rules, err)
               : NULL;
}

/* Rules add up, which can surprise someone who meant to narrow a host. */
static void report_idle_request_rules(const struct policy *policy)
{
    for (size_t i = 0; i < policy->requests.allow.count; i++) {
        const struct request_rule *rule = &policy->requests.allow.items[i];
        struct host some = rule->hosts.host;
        if (rule->hosts.kind == RULE_SUBDOMAINS)
            text_format(some.name, sizeof some.name, "*.%s", rule->hosts.host.name);
        bool is_one_port = rule->hosts.first_port == rule->hosts.last_port;
        const struct rule_origin *wider =
            ruleset_match(&policy->allow, &some, is_one_port ? rule->hosts.first_port : HTTPS_PORT);
        if (wider)
            notice("'%s' limits nothing, since '%s' from %s allows every request",
                   rule->origin.text, wider->text, wider->source);
    }
}

bool service_open(struct service *service, const struct config *config,
                  const struct project *project, struct error *err)
{
    *service = (struct service){.config = config, .project = project, .opened_at_ns = uv_hrtime()};
    service->rules = build_policy(service, config, err);
    if (!service->rules || !open_log(service, project, err)) {
        policy_release(&service->rules);
        return false;
    }
    if (service->rules->is_permissive)
        notice("the level is permissive: hosts that no rule allows are recorded, but not blocked");
    report_idle_request_rules(service->rules);
    struct error idle;
    if (!config_flag(config, OPTION_QUIET) &&
        !network_ceiling_check_rules(&service->rules->ceiling, &config->settings[OPTION_ALLOW],
                                     &idle))
        notice("%s, so that rule allows nothing", idle.text);
    return true;
}

bool service_replace_policy(struct service *service, const struct config *config, struct error *err)
{
    const struct policy *next = build_policy(service, config, err);
    if (!next || !proxy_replace_policy(service->proxy, next, err)) {
        policy_release(&next);
        return false;
    }
    policy_release(&service->rules);
    service->rules = next;
    return true;
}

void service_prepare_process(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    abort_handler_install();
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        descriptors.rlim_cur = descriptors.rlim_max;
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }
}

static bool doubts_secrets(const struct service *service)
{
    return !service->has_checked_secrets && secret_source_is_given(service->config);
}

const char *service_name(const struct service *service, char own[OWN_NAME_SIZE])
{
    const char *given = config_value(service->config, OPTION_NAME);
    text_format(own, OWN_NAME_SIZE, "%s", service->audit.run);
    return given ? given : own;
}

bool service_log_start(struct service *service, const char *level, struct error *err)
{
    struct event *start = &service->start;
    AUTO_BUFFER struct buffer identity = {0};
    AUTO_BUFFER struct buffer policy = {0};
    start->kind = EVENT_RUN;
    start->op = "start";
    start->pid = (unsigned)getpid();
    start->path = service->project->workspace;
    start_record_add_user(level ? level : config_value(service->config, OPTION_LEVEL), &identity);
    json_add_text(&identity, "name", service_name(service, (char[OWN_NAME_SIZE]){0}));
    json_add_text(&identity, "project", service->project->workspace);
    start_record_add_command(start->exe, service->command, &service->secret_values, &identity);
    if (!doubts_secrets(service))
        start_record_add_policy(service->config, &service->rules->chain, &policy);
    return (!identity.failed && !policy.failed &&
            audit_start(&service->audit, start, buffer_span(&identity), buffer_span(&policy))) ||
           fail(err, "nothing runs without an audit log");
}

static void confine(struct service *service, bool has_control_socket, struct error *unconfined)
{
    char jails[PATH_MAX];
    struct supervisor_access access = {.home = service->project->home};
    if (has_control_socket && path_join(jails, service->project->state, "jails"))
        access.control_folder = jails;
    struct unlisted_calls *calls = &service->guard.calls;
    if (!own_files_list(&access))
        error_set(unconfined, "cannot confine the supervisor: out of memory");
    else if (confine_supervisor(
                 &access, (struct unlisted_calls){fd_take(&calls->peer), fd_take(&calls->reports)},
                 unconfined))
        *unconfined = (struct error){0};
    fd_close(&calls->peer);
    strings_clear(&access.readable);
}

bool service_confine(struct service *service, struct guard_plan *plan, struct error *unconfined,
                     struct error *err)
{
    plan->project = *service->project;
    plan->run = service->audit.run;
    plan->logs[0] = service->audit.everything.path;
    plan->logs[1] = service->audit.denials.path;
    plan->retention = service->audit.everything.retention;
    if (!pac_file_open(&service->pac, service->config, service->project, err) ||
        !guard_instruct(&service->guard, plan, err))
        return false;
    confine(service, plan->has_jail, unconfined);
    service->guard.secrets = service->command ? &service->secret_values : NULL;
    return guard_start_recording(&service->guard, &service->audit, err);
}

/* Made after the confinement: libuv does without io_uring only if it cannot set one up. */
bool service_start(struct service *service, struct proxy_settings own, struct error *err)
{
    int result = uv_loop_init(&service->loop);
    if (result < 0)
        return fail(err, "cannot make the event loop: %s", uv_strerror(result));
    service->has_loop = true;
    own.policy = service->rules;
    own.audit = &service->audit;
    own.pac = service->pac.source.location ? &service->pac.source : NULL;
    service->proxy = proxy_new(&service->loop, &own, err);
    return service->proxy;
}

static void on_stop(void *owner)
{
    struct service *service = owner;
    service->woken = true;
    uv_stop(&service->loop);
}

struct waker service_stopper(struct service *service)
{
    return (struct waker){on_stop, service};
}

static void on_guard_lost(void *owner)
{
    struct service *service = owner;
    service->has_lost_guard = true;
    watch_stop(&service->guard_watch);
    on_stop(service);
}

bool service_watch_guard(struct service *service, struct error *err)
{
    service->guard_watch =
        watch_start(&service->loop, service->guard.orders, (struct waker){on_guard_lost, service});
    return service->guard_watch || fail_errno(err, "cannot watch the file guard");
}

static void write_counts(void *owner)
{
    struct service *service = owner;
    if (service->proxy)
        proxy_log_progress(service->proxy);
    if (service->ticks++ % 2 == 0)
        audit_write_counts(&service->audit);
    timer_start(&service->counts_due, &service->loop, PROGRESS_INTERVAL_MS,
                (struct waker){write_counts, service});
}

bool service_wait(struct service *service, uint64_t most_ms)
{
    struct timer limit = {0};
    uv_update_time(&service->loop);
    if (most_ms)
        timer_start(&limit, &service->loop, most_ms, service_stopper(service));
    write_counts(service);
    while (!service->woken && !limit.expired)
        uv_run(&service->loop, UV_RUN_DEFAULT);
    bool in_time = !limit.expired;
    service->woken = false;
    timer_stop(&limit);
    timer_stop(&service->counts_due);
    return in_time;
}

void service_stop(struct service *service)
{
    watch_stop(&service->guard_watch);
    proxy_free(service->proxy);
    service->proxy = NULL;
    if (!service->has_loop)
        return;
    /* The first turn may only use up a pending uv_stop. */
    for (int turn = 0; turn < 2; turn++)
        uv_run(&service->loop, UV_RUN_NOWAIT);
    uv_loop_close(&service->loop);
    service->has_loop = false;
}

int service_close(struct service *service, int status, const struct error *failure)
{
    guard_stop_recording(&service->guard);
    if (failure) {
        notice("%s", failure->text);
        status = EXIT_REFUSED;
    }
    struct event end = {
        .kind = EVENT_RUN,
        .op = "end",
        .verdict = failure ? VERDICT_ERROR : VERDICT_NONE,
        .reason = service->has_lost_guard  ? "guard-lost"
                  : failure                ? "setup-failed"
                  : service->limit_reached ? "limit"
                                           : NULL,
        .detail = !failure                  ? service->limit_reached
                  : doubts_secrets(service) ? "not recorded, since it might quote a secret"
                                            : failure->text,
        .status = SOME_NUMBER(status),
        .ms = SOME_NUMBER((uv_hrtime() - service->opened_at_ns) / 1000000),
    };
    if (service->start.op || service_log_start(service, NULL, &(struct error){0}))
        audit_end(&service->audit, &end);
    if (!config_flag(service->config, OPTION_QUIET)) {
        summary_print(&service->audit.summary, service->audit.everything.path);
        if (service->limit_reached)
            notice("the command ran into its %s limit", service->limit_reached);
    }
    audit_close(&service->audit);
    guard_close(&service->guard);
    pac_file_close(&service->pac);
    strings_clear(&service->secret_values);
    policy_release(&service->rules);
    return status;
}
