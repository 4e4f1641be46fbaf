#include "jail/linux/notify/caller_stderr.h"

#include "base/fd.h"

#include <linux/magic.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

/* Opened anew, because O_NONBLOCK on the process's own description would change its writes too. */
static void write_to_stream(int fd, const char *text)
{
    char path[32];
    text_format(path, sizeof path, "/proc/self/fd/%d", fd);
    AUTO_CLOSE int own = open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (own >= 0 || poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, 0) == 1)
        (void)!write(own >= 0 ? own : fd, text, strlen(text));
}

/* This process must not lend its rights to a write that is a request to the kernel. */
void caller_stderr_write(int process, const char *text)
{
    AUTO_CLOSE int fd = (int)syscall(SYS_pidfd_getfd, process, STDERR_FILENO, 0);
    struct stat status;
    struct statfs system;
    if (fd < 0 || (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY || fstat(fd, &status) < 0)
        return;
    if (S_ISSOCK(status.st_mode))
        send(fd, text, strlen(text), MSG_DONTWAIT | MSG_NOSIGNAL);
    else if (S_ISFIFO(status.st_mode) || isatty(fd))
        write_to_stream(fd, text);
    else if (S_ISREG(status.st_mode) && fstatfs(fd, &system) == 0 &&
             system.f_type != PROC_SUPER_MAGIC)
        (void)!write(fd, text, strlen(text));
}
