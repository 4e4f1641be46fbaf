/*
 * Preloaded into the supervisor, as if a client had got code to run there. At the first connection
 * it makes calls with invalid arguments, and says which ones the filter has answered.
 */
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CALL(name) #name, SYS_##name

static const struct {
    const char *name;
    long number;
    int refusal;
    long first, second;
} calls[] = {
    {CALL(execve), EPERM, 1, 1},
    {CALL(execveat), EPERM, -1, 1},
    {CALL(clone), EPERM, CLONE_SIGHAND, 0},
    {CALL(ptrace), EPERM, -1, -1},
    {CALL(process_vm_writev), EPERM, -1, 0},
    {CALL(unshare), EPERM, CLONE_NEWUSER | 1, 0},
    {CALL(setns), EPERM, -1, 0},
    {CALL(bpf), EPERM, -1, 0},
    {CALL(io_uring_setup), ENOSYS, 0, 0},
    {CALL(ioctl), EPERM, -1, TIOCSTI},
    {CALL(socket), EAFNOSUPPORT, AF_VSOCK, -1},
};

int accept4(int fd, __SOCKADDR_ARG addr, socklen_t *restrict addr_len, int flags)
{
    static size_t done;
    for (; done < sizeof calls / sizeof *calls; done++)
        if (syscall(calls[done].number, calls[done].first, calls[done].second, 0L, 0L, 0L, 0L) <
                0 &&
            errno == calls[done].refusal)
            fprintf(stderr, "%s refused\n", calls[done].name);
    return (int)syscall(SYS_accept4, fd, addr, addr_len, flags);
}
