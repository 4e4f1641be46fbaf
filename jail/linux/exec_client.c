/* `sandy-net exec`, as seen from the caller. init/exec_command.h has the other side. */
#include "jail/jail.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "jail/linux/init/exec_command.h"
#include "jail/linux/init/signals.h"
#include "jail/linux/streams/standard_streams.h"

#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

static bool send_request(int control, const struct standard_streams *streams, const char *folder,
                         char *const *command)
{
    AUTO_CLOSE int file = system_memory_file("command");
    bool sent = file >= 0 && fd_write_all(file, folder, strlen(folder) + 1);
    for (; sent && *command; command++)
        sent = fd_write_all(file, *command, strlen(*command) + 1);
    for (int fd = 0; sent && fd < STANDARD_STREAMS; fd++)
        sent = fd_send_packet(
            control, &(int){streams->each[fd].way == STREAM_CLOSED ? EXEC_STREAM_CLOSED : fd},
            sizeof fd, streams_jail_end(streams->each, fd));
    return sent && lseek(file, 0, SEEK_SET) == 0 &&
           fd_send_packet(control, &(int){EXEC_REQUEST_FILE}, sizeof(int), file);
}

static bool await_status(int control, int *status, struct error *err)
{
    static const int passed[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                 SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH};
    AUTO_CLOSE int signals = signals_open(passed, COUNT_OF(passed), 0);
    struct signalfd_siginfo info;
    while (!await_either(control, signals))
        if (read(signals, &info, sizeof info) < 0 ||
            !fd_send_packet(control, &(int){(int)info.ssi_signo}, sizeof(int), -1))
            break;
    AUTO_CLOSE int unwanted = -1;
    return fd_receive_packet(control, status, sizeof *status, &unwanted) ||
           fail(err, "the jail ended before the command did");
}

bool jail_exec_command(int control, const char *folder, char *const *command, int *status,
                       struct error *err)
{
    struct standard_streams streams;
    signal(SIGPIPE, SIG_IGN);
    bool ran = streams_prepare(&streams, false, err) &&
               (send_request(control, &streams, folder, command) ||
                fail_errno(err, "cannot hand the command to the jail")) &&
               streams_start(&streams, err) && await_status(control, status, err);
    if (!streams_finish(&streams) && ran && *status == 0)
        *status = EXIT_REFUSED;
    return ran;
}
