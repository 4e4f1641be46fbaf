#include "cli/commands.h"

#include "base/system.h"
#include "jail/darwin/backend.h"
#include "jail/darwin/profile.h"
#include "jail/jail.h"
#include "jail/planner.h"

#include <stdio.h>

static bool print_profile(const struct invocation *invocation, struct error *err)
{
    const struct config *config = &invocation->config;
    if (!config_value(config, OPTION_OS) && !jail_backend()->has_profile)
        return fail(err, "only macOS uses a profile; give --os macos");
    char program[PATH_MAX];
    char log[PATH_MAX] = "";
    const char *named_log = config_value(config, OPTION_AUDIT_LOG);
    struct plan plan = {0};
    struct plan_inputs inputs = {.backend = &seatbelt_backend};
    AUTO_BUFFER struct buffer text = {0};
    bool is_planned =
        (system_own_path(program) || fail_errno(err, "cannot find sandy-net's own program")) &&
        (!named_log || project_absolute_path(&invocation->project, named_log, log, err)) &&
        file_inputs_read(&inputs.files, config, &invocation->project, seatbelt_backend.files, err);
    inputs.files.audit_log = log;
    is_planned = is_planned && plan_build(&plan, &inputs, err);
    file_plan_print_notices(&plan.files);
    if (is_planned)
        seatbelt_write_profile(&plan,
                               &(struct seatbelt_run){"RUN", "/tmp/sandy-net.XXXXXX", program,
                                                      .proxy_port = PLAN_PROXY_PORT},
                               &text);
    plan_clear(&plan);
    if (!is_planned || text.failed)
        return is_planned && fail_memory(err);
    fwrite(buffer_span(&text).data, 1, buffer_length(&text), stdout);
    return command_flush_output(err);
}

static int profile(const struct invocation *invocation)
{
    struct error err;
    return command_status(print_profile(invocation, &err), &err);
}

const struct command command_profile = {
    .name = "profile",
    .summary = "print the Seatbelt profile that a run would have on macOS",
    .usage = "Usage: sandy-net profile --os macos [OPTIONS]\n"
             "\n"
             "Takes the options of run. The run's id, its scratch folder and the proxy's port\n"
             "are examples.\n",
    .settings = SETTINGS_TO_SHOW,
    .run = profile,
};
