#include "jail/command.h"

#include "base/error.h"
#include "base/exit_status.h"
#include "base/text.h"
#include "jail/builtins/builtins.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

_Noreturn void command_replace_process(char *const *command)
{
    builtins_run(command);
    execvp(command[0], command);
    int error = errno;
    const char *name = command[0];
    bool in_own_tmp = text_starts_with(name, "/tmp/") || text_starts_with(name, "/run/");
    if (error == ENOENT && !strchr(name, '/'))
        notice("%s: command not found", name);
    else
        notice("cannot run %s: %s%s", name, strerror(error),
               error == ENOENT && in_own_tmp ? "\n  The jail has a /tmp and /run of its own." : "");
    _exit(error == ENOENT || error == ENOTDIR ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE);
}
