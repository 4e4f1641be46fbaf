#include "supervisor/plan.h"

#include "supervisor/environment.h"

#include "supervisor/system_files.h"

static bool plan_view(struct view *view, const char *workspace, struct error *err)
{
    static const struct {
        enum view_kind kind;
        const char *path;
    } system[] = {
        {VIEW_READ, "/"},       {VIEW_DEVICES, "/dev"}, {VIEW_SCRATCH, "/dev/shm"},
        {VIEW_SCRATCH, "/run"}, {VIEW_SCRATCH, "/tmp"}, {VIEW_PROCESSES, "/proc"},
    };
    for (size_t i = 0; i < COUNT_OF(system); i++)
        if (!view_add(view, system[i].kind, system[i].path, err))
            return false;
    if (!view_add(view, VIEW_WRITE, workspace, err) || !system_files_add(view, err))
        return false;
    view_settle(view);
    return true;
}

bool plan_build(struct plan *plan, const struct plan_sources *sources, struct error *err)
{
    *plan = (struct plan){
        .command = sources->command,
        .workspace = sources->project->workspace,
        .quiet = config_flag(sources->config, OPTION_QUIET),
    };
    ports_named_in_rules(&plan->named_ports, sources->config);
    return ports_of_host(&plan->host_ports, sources->config, err) &&
           plan_view(&plan->view, plan->workspace, err) && environment_build(plan, sources, err);
}

void plan_clear(struct plan *plan)
{
    strings_clear(&plan->environment);
    view_clear(&plan->view);
}
