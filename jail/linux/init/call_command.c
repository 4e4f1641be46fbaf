#include "jail/linux/init/call_command.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "jail/command.h"
#include "jail/linux/init/confine.h"
#include "jail/linux/init/workload.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>

int call_command_open_terminal(struct call_request *request)
{
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    struct winsize size = {.ws_row = (uint16_t)(request->terminal_size >> 16),
                           .ws_col = (uint16_t)request->terminal_size};
    struct termios modes;
    AUTO_CLOSE int master = open("/dev/pts/ptmx", flags);
    AUTO_CLOSE int terminal =
        master < 0 || unlockpt(master) < 0 ? -1 : ioctl(master, TIOCGPTPEER, flags);
    if (terminal < 0 || ioctl(master, TIOCSWINSZ, &size) < 0 || tcgetattr(terminal, &modes) < 0)
        return -1;
    modes.c_iflag |= IUTF8;
    tcsetattr(terminal, TCSANOW, &modes);
    call_request_close_streams(request);
    for (int fd = 0; fd < CALL_STREAMS; fd++) {
        request->is_closed[fd] = false;
        if ((request->streams[fd] = fcntl(terminal, F_DUPFD_CLOEXEC, CALL_STREAMS)) < 0)
            return -1;
    }
    return fd_take(&master);
}

static bool take_streams(const struct call_request *request, struct error *err)
{
    bool ready = setsid() >= 0;
    for (int fd = 0; ready && fd < CALL_STREAMS; fd++)
        ready = dup3(request->streams[fd], fd, request->is_closed[fd] ? O_CLOEXEC : 0) == fd;
    return (ready && (!request->has_terminal || ioctl(STDIN_FILENO, TIOCSCTTY, 0) == 0) &&
            (!(isatty(0) || isatty(1) || isatty(2)) || confine_for_terminal())) ||
           fail_errno(err, "cannot give the command its streams");
}

static bool enter_directory(const struct call_request *request, struct error *err)
{
    if (!request->directory)
        return true;
    if (chdir(request->directory) == 0)
        return !request->needs_directory || !getenv("PWD") ||
               setenv("PWD", request->directory, 1) == 0 || fail_memory(err);
    if (request->needs_directory)
        return fail_errno(err, "cannot enter %s in the jail", request->directory);
    notice("%s is not in the jail, so the command starts in its workspace", request->directory);
    return true;
}

static bool change_environment(const struct call_request *request, struct error *err)
{
    if (request->empties_environment)
        clearenv();
    for (size_t i = 0; i < request->set.count; i++)
        if (putenv(request->set.items[i]) != 0)
            return fail_memory(err);
    for (size_t i = 0; i < request->unset.count; i++)
        unsetenv(request->unset.items[i]);
    return true;
}

_Noreturn void call_command_become(const struct init_plan *plan, const struct call_request *request,
                                   int failures)
{
    struct call_failure failure = {0};
    struct error *err = &failure.error;
    int status = EXIT_REFUSED;
    failure.is_announced = take_streams(request, err);
    if (failure.is_announced && workload_settle(plan, &(struct kept_fds){0}, err) &&
        change_environment(request, err) && enter_directory(request, err) &&
        workload_become_readable(plan, failures, err))
        status = command_try(request->command.items, err);
    notice("%s", err->text);
    (void)!fd_write_all(failures, &failure, sizeof failure);
    _exit(status);
}
