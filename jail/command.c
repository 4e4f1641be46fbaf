#include "jail/command.h"

#include "base/error.h"
#include "base/exit_status.h"
#include "base/text.h"
#include "jail/builtins/builtins.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const struct wasi_plan *wasi;

void command_use_runtime(const struct wasi_plan *plan)
{
    wasi = plan->runtime[0] ? plan : NULL;
}

int command_try(char *const *command, struct error *err)
{
    builtins_run(command, command_try);
    if (wasi)
        return wasi_try_module(wasi, command, err);
    execvp(command[0], command);
    int error = errno;
    const char *name = command[0];
    bool in_own_tmp = text_starts_with(name, "/tmp/") || text_starts_with(name, "/run/");
    if (error == ENOENT && !strchr(name, '/'))
        error_set(err, "%s: command not found", name);
    else
        error_set(err, "cannot run %s: %s%s", name, strerror(error),
                  error == ENOENT && in_own_tmp ? "\n  The jail has a /tmp and /run of its own."
                                                : "");
    return error == ENOENT || error == ENOTDIR ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}

_Noreturn void command_replace_process(char *const *command)
{
    struct error err;
    int status = command_try(command, &err);
    notice("%s", err.text);
    _exit(status);
}
