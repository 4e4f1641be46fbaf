#include "jail/planner.h"

#include "conf/values.h"
#include "files/file_planner.h"
#include "files/mount_point_names.h"
#include "jail/commands/plan.h"
#include "jail/environment.h"

#include <string.h>

static const enum option_id network_options[] = {
    OPTION_ALLOW,  OPTION_ALLOW_REQUEST, OPTION_ASK,       OPTION_HOST_PORT, OPTION_PUBLISH,
    OPTION_SECRET, OPTION_UNIX_SOCKET,   OPTION_SSH_AGENT, OPTION_GPG_AGENT,
};

static const enum option_id mounting_options[] = {OPTION_DEVICE, OPTION_GPU, OPTION_GPG_AGENT};

static bool refuse_if_given(const struct config *config, enum option_id id, const char *reason,
                            struct error *err)
{
    bool is_flag = option_table[id].shape == SHAPE_FLAG;
    bool is_given = is_flag ? config_flag(config, id) : config->settings[id].count > 0;
    is_given &= id != OPTION_UPSTREAM_PAC || !config_is(config, id, "none");
    return !is_given || fail(err, "--%s is not available %s", option_table[id].name, reason);
}

static bool is_supported(const struct backend *backend, enum option_id id)
{
    const char *commands = option_table[id].only_for;
    if (!backend->supported_options || (commands && commands[0] && !value_lists(commands, "run")))
        return true;
    const enum option_id *listed = backend->supported_options;
    while (*listed != OPTION_COUNT && *listed != id)
        listed++;
    return *listed == id;
}

static bool check_backend(const struct config *config, const struct backend *backend,
                          struct error *err)
{
    const char *name = config_value(config, OPTION_BACKEND);
    if (backend->unavailable)
        return fail(err, "--backend %s is not available %s", name, backend->unavailable);
    if (!backend->supported_options)
        return refuse_if_given(config, OPTION_IMAGE, "without --backend docker or podman", err);
    char reason[48];
    text_format(reason, sizeof reason, "with --backend %s", name);
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        if (!is_supported(backend, id) && !refuse_if_given(config, id, reason, err))
            return false;
    return true;
}

/* What needs an ability is refused without it, also if the back end's own list forgets that. */
static bool check_options(const struct config *config, const struct backend *backend,
                          struct error *err)
{
    for (const struct refused_option *option = backend->refused_options; option && option->reason;
         option++)
        if (!refuse_if_given(config, option->id, option->reason, err))
            return false;
    for (size_t i = 0; backend->lacks_network && i < COUNT_OF(network_options); i++)
        if (!refuse_if_given(config, network_options[i], backend->lacks_network, err))
            return false;
    for (size_t i = 0; !backend->files.can_mount && i < COUNT_OF(mounting_options); i++)
        if (!refuse_if_given(config, mounting_options[i], "without bind mounts", err))
            return false;
    if (!backend->can_keep_fds &&
        !refuse_if_given(config, OPTION_KEEP_FD, "in this kind of jail", err))
        return false;
    return backend->files.can_overlay ||
           refuse_if_given(config, OPTION_OVERLAY, "without overlay mounts", err);
}

static bool grant_trust_service(struct plan *plan, const struct config *config,
                                const struct trust_service *service, struct error *err)
{
    if (!service || !config_flag(config, OPTION_TRUSTD))
        return true;
    plan->uses_trust_service = true;
    return file_plan_add_notice(&plan->files, text_new("%s", service->warning), err);
}

/*
 * Settings are shared between machines, and an agent's may ask for this too. There the jail can go
 * without the grant, which only makes it stricter.
 */
static bool grant_namespaces(struct plan *plan, const struct config *config,
                             const struct backend *backend, struct error *err)
{
    struct error lack = {.text = "in this kind of jail"};
    if (!config_flag(config, OPTION_ALLOW_NAMESPACES))
        return true;
    /* Such a jail has no Landlock rules on files, and other sandboxes need held names. */
    if (plan->files.is_unwatched)
        error_set(&lack, "with --no-watch");
    else if (backend->can_nest_namespaces)
        plan->files.allows_namespaces = backend->can_nest_namespaces(&lack);
    if (plan->files.allows_namespaces)
        return mount_point_names_hold(&plan->files.protection, err);
    const struct settings *given = &config->settings[OPTION_ALLOW_NAMESPACES];
    const char *source = given->items[given->count - 1].source;
    if (!strcmp(source, "--allow-namespaces"))
        return fail(err, "--allow-namespaces is not available %s", lack.text);
    return file_plan_add_notice(
        &plan->files,
        text_new("%s: the jail stays without --allow-namespaces, which is not available %s", source,
                 lack.text),
        err);
}

static bool keep_fds(struct plan *plan, const struct config *config, struct error *err)
{
    const struct settings *given = &config->settings[OPTION_KEEP_FD];
    for (size_t i = 0; i < given->count; i++) {
        int fd = (int)value_number(given->items[i].value);
        bool is_kept = fd <= 2;
        for (size_t earlier = 0; earlier < plan->kept_count; earlier++)
            is_kept |= plan->kept_fds[earlier] == fd;
        if (!is_kept && plan->kept_count == MOST_KEPT_FDS)
            return fail(err, "--keep-fd: at most %d descriptors can be passed", MOST_KEPT_FDS);
        if (!is_kept)
            plan->kept_fds[plan->kept_count++] = fd;
    }
    return true;
}

struct limits plan_limits(const struct config *config)
{
    return (struct limits){{
        [LIMIT_MEMORY] = value_bytes(config_value(config, OPTION_MEMORY)),
        [LIMIT_CPUS] = value_thousandths(config_value(config, OPTION_CPUS)),
        [LIMIT_PIDS] = value_number(config_value(config, OPTION_PIDS)),
    }};
}

bool plan_build(struct plan *plan, const struct plan_inputs *inputs, struct error *err)
{
    const struct config *config = inputs->files.config;
    const struct backend *backend = inputs->backend;
    *plan = (struct plan){
        .command = inputs->command,
        .workspace = inputs->files.project->workspace,
        .directory = inputs->files.project->directory,
        .delegates = config_flag(config, OPTION_DELEGATE),
        .quiet = config_flag(config, OPTION_QUIET),
        .timeout_ms = value_thousandths(config_value(config, OPTION_TIMEOUT)),
    };
    ports_named_in_rules(&plan->named_ports, config);
    return check_backend(config, backend, err) && check_options(config, backend, err) &&
           (!backend->lacks_own_ports ||
            ports_published_unchanged(&plan->listening_ports, config, backend->lacks_own_ports,
                                      err)) &&
           ports_of_host(&plan->host_ports, config, err) &&
           file_plan_build(&plan->files, &inputs->files, err) && keep_fds(plan, config, err) &&
           grant_namespaces(plan, config, backend, err) &&
           grant_trust_service(plan, config, backend->trust_service, err) &&
           environment_build(&plan->environment, &plan->files, inputs, err) &&
           command_plan_build(&plan->files, &plan->environment, inputs, err) &&
           (!backend->finish_plan || backend->finish_plan(plan, inputs, err));
}
