#include "jail/plan.h"

#include "conf/values.h"
#include "jail/darwin/profile.h"
#include "jail/environment.h"

bool plan_build(struct plan *plan, const struct plan_sources *sources, struct error *err)
{
    const struct config *config = sources->config;
    *plan = (struct plan){
        .command = sources->command,
        .workspace = sources->project->workspace,
        .quiet = config_flag(config, OPTION_QUIET),
        .timeout_ms = value_thousandths(config_value(config, OPTION_TIMEOUT)),
        .limits[LIMIT_MEMORY] = value_bytes(config_value(config, OPTION_MEMORY)),
        .limits[LIMIT_CPUS] = value_thousandths(config_value(config, OPTION_CPUS)),
        .limits[LIMIT_PIDS] = value_number(config_value(config, OPTION_PIDS)),
    };
    ports_named_in_rules(&plan->named_ports, config);
    return (!sources->context.uses_seatbelt || seatbelt_check_options(config, err)) &&
           ports_of_host(&plan->host_ports, config, err) &&
           file_plan_build(&plan->files, config, sources->project, sources->context, err) &&
           environment_build(plan, sources, err);
}

void plan_clear(struct plan *plan)
{
    strings_clear(&plan->environment);
    file_plan_clear(&plan->files);
}
