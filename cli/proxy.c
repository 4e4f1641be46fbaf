#include "cli/commands.h"

#include "base/exit_status.h"
#include "supervisor/standalone.h"

static int serve(const struct invocation *invocation)
{
    if (!invocation->rest[0] && !invocation->shell_text)
        return supervisor_serve(&invocation->config, &invocation->project);
    notice("proxy runs no command; see sandy-net run");
    return EXIT_REFUSED;
}

const struct command command_proxy = {
    .name = "proxy",
    .summary = "serve the filtering proxy without a jail",
    .usage = "Usage: sandy-net proxy [OPTIONS]\n"
             "\n"
             "Serves HTTP and SOCKS5 on one port, for containers, VMs and CI. Nothing forces\n"
             "a client to use it. SIGTERM lets open connections finish, for up to 25 s.\n",
    .settings = SETTINGS_TO_OBEY,
    .run = serve,
};
