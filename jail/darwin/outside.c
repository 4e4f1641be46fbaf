/* What the Linux back end does for the processes outside the jail, and macOS has no means for. */
#include "jail/confinement.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "jail/container/runner.h"
#include "jail/pac_process.h"
#include "jail/wasi/unjailed_init.h"
#include "jail/write_notify.h"

static bool leave_unconfined(struct unlisted_calls calls)
{
    fd_close(&calls.peer);
    fd_close(&calls.reports);
    return true;
}

bool confine_supervisor(const struct supervisor_access *access, struct unlisted_calls calls,
                        struct error *err)
{
    (void)access, (void)err;
    return leave_unconfined(calls);
}

bool confine_file_guard(struct unlisted_calls calls, struct error *err)
{
    (void)err;
    return leave_unconfined(calls);
}

int pac_process_start(pid_t *pid, struct error *err)
{
    *pid = -1;
    error_set(err, "--upstream-pac is not available on macOS, where the script cannot be confined");
    return -1;
}

_Noreturn void pac_process_main(void)
{
    _exit(EXIT_REFUSED);
}

_Noreturn void runner_main(void)
{
    _exit(EXIT_REFUSED);
}

_Noreturn void unjailed_init_main(void)
{
    _exit(EXIT_REFUSED);
}

/* Seatbelt refuses absent names itself, and denials.c reads of that in the system's log. */
bool write_notify_start(struct write_notify_handles handles, struct violations *violations,
                        struct held_run *held, struct error *err)
{
    (void)handles, (void)held, (void)err;
    violations->authorship->refuses_absent_names = true;
    return true;
}

bool write_notify_is_running(void)
{
    return false;
}

enum written write_notify_finish(void)
{
    return WRITTEN_ANYWHERE;
}
