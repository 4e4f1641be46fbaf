#include "supervisor/plan.h"

#include "supervisor/environment.h"

#include <unistd.h>

/* Above the ephemeral range, and no server's habit. */
enum {
    PROXY_PORT = 61080
};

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
    if (!view_add(view, VIEW_WRITE, workspace, err))
        return false;
    view_settle(view);
    return true;
}

bool plan_build(struct plan *plan, const struct project *project, char *const *command,
                struct error *err)
{
    *plan = (struct plan){
        .command = command,
        .workspace = project->workspace,
        .proxy_port = PROXY_PORT,
    };
    return plan_view(&plan->view, project->workspace, err) && environment_build(plan, environ, err);
}

void plan_clear(struct plan *plan)
{
    strings_clear(&plan->environment);
    view_clear(&plan->view);
}
