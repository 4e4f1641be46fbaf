#include "base/fd.h"
#include "cli/change.h"
#include "cli/client.h"
#include "cli/suspended.h"
#include "review/show/run_summary.h"

/* The run prints its own where it was started, which for a detached one is a file. */
static void print_summary(json_t *status)
{
    struct error err;
    const char *log = client_text(status, "log");
    if (!log[0])
        notice("there is no summary, since the jail's audit log cannot be read back");
    else if (!run_summary_print(log, client_text(status, "run"), &err))
        notice("the jail has stopped, but its summary is incomplete: %s", err.text);
}

static int stop(const struct invocation *invocation)
{
    struct error err;
    AUTO_CLOSE int fd = change_connect(invocation, &err);
    json_auto_t *status =
        fd < 0 ? NULL : client_call_resuming(fd, json_pack("{s:s}", "op", "status"), &err);
    json_auto_t *reply =
        status ? client_call_resuming(fd, json_pack("{s:s}", "op", "stop"), &err) : NULL;
    if (!reply)
        return command_status(false, &err);
    /* The connection closes when the jail is gone and its log is complete. */
    suspended_resume_until_input(fd, -1);
    if (!config_flag(&invocation->config, OPTION_QUIET))
        print_summary(status);
    return EXIT_SUCCESS;
}

const struct command command_stop = {
    .name = "stop",
    .summary = "end a running jail: TERM, then KILL after 2 s",
    .usage = "Usage: sandy-net stop [OPTIONS]\n"
             "\n"
             "Returns when the jail is gone, and prints the summary of what its run was denied.\n",
    .run = stop,
};
