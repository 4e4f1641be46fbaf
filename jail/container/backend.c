#include "jail/container/backend.h"

#include "ca/bundle.h"
#include "conf/admin_policy.h"
#include "conf/values.h"
#include "files/programs/lookup.h"
#include "jail/container/image_files.h"
#include "jail/container/launcher.h"
#include "jail/environment.h"
#include "jail/jail.h"
#include "jail/outside_program.h"
#include "jail/plan_inputs.h"
#include "jail/supported_options.h"

#include <string.h>

enum {
    FEWEST_PIDS = 8 /* the limit also holds for the threads of runc, until it has started init */
};

static const enum option_id supported_options[] = {
    OPTIONS_OF_EVERY_JAIL, OPTIONS_OF_THE_PROXY, OPTION_IMAGE,        OPTION_UNIX_SOCKET,
    OPTION_SSH_AGENT,      OPTION_AGENT,         OPTION_ENTER_FOLDER, OPTION_DENY_COMMAND,
    OPTION_NO_WATCH,       OPTION_COUNT,
};

static bool find_engine(struct plan *plan, const char *name, struct error *err)
{
    if (path_find_program(name, plan->container.client))
        return outside_program_check(&plan->files, plan->container.client, err);
    error_set(err, "--backend %s: there is no %s on PATH", name, name);
    return fail_advising(err, "Install it, or choose another back end.");
}

/* The container has what a symlink leads to, but not the links of the host's system folders. */
static bool resolve_certificate_paths(struct strings *environment)
{
    for (const char *const *variable = bundle_variables; *variable; variable++) {
        char real[PATH_MAX];
        const char *path = environment_value(environment, *variable);
        if (path[0] == '/' && !path_is_within(path, TRUST_FOLDER) && realpath(path, real) &&
            !environment_set(environment, *variable, real))
            return false;
    }
    return true;
}

/* Init takes a bare name out of the image's variables. */
static bool add_unset_names(struct strings *environment, const struct config *config)
{
    const struct settings *unwanted = &config->settings[OPTION_UNSET];
    for (size_t i = 0; i < unwanted->count; i++)
        if (!strings_add(environment, unwanted->items[i].value))
            return false;
    return true;
}

/* An allowlist of programs takes mounts, and only init learns the image's PATH. */
static bool plan_command_rules(struct file_plan *files, struct error *err)
{
    static const char usual[] = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
    if (command_sets_list_programs(&files->commands))
        return fail(err, "the allowed commands of %s are not available in a container",
                    ADMIN_POLICY_FILE);
    return program_search_build(&files->search, usual, &files->view) || fail_memory(err);
}

static bool finish_plan(struct plan *plan, const struct plan_inputs *inputs, struct error *err)
{
    const struct config *config = inputs->files.config;
    struct container_plan *container = &plan->container;
    const char *host = inputs->files.host_name;
    container->engine = config_value(config, OPTION_BACKEND);
    container->image = config_value(config, OPTION_IMAGE);
    text_format(container->host_name, sizeof container->host_name, "%.*s", (int)strcspn(host, "."),
                host);
    if (!container->image)
        return fail(err, "--backend %s needs --image NAME", container->engine);
    uint64_t pids = value_number(config_value(config, OPTION_PIDS));
    if (pids && pids < FEWEST_PIDS)
        return fail(err, "--pids below %d is not available with --backend %s", FEWEST_PIDS,
                    container->engine);
    ports_leave_published(&plan->named_ports, config);
    return find_engine(plan, container->engine, err) && plan_command_rules(&plan->files, err) &&
           image_files_add(&plan->files.view, &inputs->files, container->host_name, err) &&
           ((resolve_certificate_paths(&plan->environment) &&
             add_unset_names(&plan->environment, config)) ||
            fail_memory(err));
}

const struct backend *container_backend(void)
{
    static struct backend backend = {
        .files = {.can_mount = true, .has_own_root = true, .can_stop_watching = true},
        .supported_options = supported_options,
        .routes_only_loopback = true,
        .can_judge_commands = true,
        .weaknesses = "in a container, host sockets are masked only as found at launch",
        .finish_plan = finish_plan,
        .launcher = &container_launcher,
    };
    backend.files.private_folders = jail_backend()->files.private_folders;
    backend.files.hidden_paths = jail_backend()->files.hidden_paths;
    return &backend;
}
