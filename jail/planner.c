#include "jail/planner.h"

#include "conf/values.h"
#include "files/file_planner.h"
#include "jail/environment.h"

static bool check_options(const struct config *config, const struct backend *backend,
                          struct error *err)
{
    for (const struct refused_option *option = backend->refused_options; option && option->reason;
         option++) {
        bool is_flag = option_table[option->id].shape == SHAPE_FLAG;
        if (is_flag ? config_flag(config, option->id) : config->settings[option->id].count > 0)
            return fail(err, "--%s is not available %s", option_table[option->id].name,
                        option->reason);
    }
    return true;
}

bool plan_build(struct plan *plan, const struct plan_inputs *inputs, struct error *err)
{
    const struct config *config = inputs->files.config;
    const struct backend *backend = inputs->backend;
    *plan = (struct plan){
        .command = inputs->command,
        .workspace = inputs->files.project->workspace,
        .quiet = config_flag(config, OPTION_QUIET),
        .timeout_ms = value_thousandths(config_value(config, OPTION_TIMEOUT)),
        .limits[LIMIT_MEMORY] = value_bytes(config_value(config, OPTION_MEMORY)),
        .limits[LIMIT_CPUS] = value_thousandths(config_value(config, OPTION_CPUS)),
        .limits[LIMIT_PIDS] = value_number(config_value(config, OPTION_PIDS)),
    };
    ports_named_in_rules(&plan->named_ports, config);
    return check_options(config, backend, err) &&
           (!backend->lacks_own_ports ||
            ports_published_unchanged(&plan->listening_ports, config, backend->lacks_own_ports,
                                      err)) &&
           ports_of_host(&plan->host_ports, config, err) &&
           file_plan_build(&plan->files, &inputs->files, err) &&
           environment_build(&plan->environment, &plan->files, inputs, err);
}
