#include "cli/commands.h"

#include "base/exit_status.h"
#include "cli/detach.h"
#include "cli/kept_fds.h"
#include "supervisor/run.h"

static void prepare_project(const struct invocation *invocation)
{
    const struct project *project = &invocation->project;
    if (project->has_directory_overlay && !config_flag(&invocation->config, OPTION_QUIET))
        notice("this folder has an overlay of its own, so the workspace is not the repository's "
               "root\n  Run `sandy-net apply` or `sandy-net discard` here to change that.");
    /* Only `prune` needs this, and the run says so itself if it cannot write its state. */
    (void)!project_make_state_folder(project, project->workspace, &(struct error){0});
}

static int run(const struct invocation *invocation)
{
    AUTO_STRINGS struct strings command = {0};
    if (!invocation_command(invocation, &command)) {
        notice("out of memory");
        return EXIT_REFUSED;
    }
    struct error err;
    if (!kept_fds_check(&invocation->config, &err))
        return command_status(false, &err);
    prepare_project(invocation);
    struct sources sources = {.project = &invocation->project,
                              .given = &invocation->given,
                              .default_level = invocation->default_level};
    struct run_request request = {
        &invocation->config,          &sources, command.items,          invocation->arguments,
        invocation->arguments_length, -1,       invocation->first_shown};
    int status;
    if (config_flag(&invocation->config, OPTION_DETACH) &&
        !detach(invocation, &request.launched, &status))
        return status;
    return supervisor_run(&request);
}

const struct command command_run = {
    .name = "run",
    .summary = "run a command in a jail",
    .usage = "Usage: sandy-net run [OPTIONS] [--] COMMAND [ARGUMENT...]\n"
             "       sandy-net run [OPTIONS] -c STRING\n"
             "\n"
             "Runs a command in a jail whose only way out is a filtering proxy. With no\n"
             "command it starts $SHELL. With no rule there is no network. A rule looks like\n"
             "example.test, *.example.test, example.test:443 or 203.0.113.0/24.\n",
    .settings = SETTINGS_TO_OBEY,
    .takes_command = true,
    .run = run,
};
