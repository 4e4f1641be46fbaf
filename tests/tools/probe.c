/*
 * Makes each blocked system call, with arguments that would be harmless if it went through, and
 * checks that it is the filter that answers: without it, nearly all would fail in another way.
 */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALL(name) #name, SYS_##name
#define HIGH_BIT (1L << 32)

static const struct {
    const char *name;
    long number;
    int expected;
    long first, second;
} calls[] = {
    {CALL(mount), EPERM, 1, 1},
    {CALL(umount2), EPERM, 1, -1},
    {CALL(pivot_root), EPERM, 1, 1},
    {CALL(chroot), EPERM, 1, 0},
    {CALL(open_tree), EPERM, -1, 1},
    {CALL(move_mount), EPERM, -1, 1},
    {CALL(fsopen), EPERM, 1, 0},
    {CALL(fsconfig), EPERM, -1, 0},
    {CALL(fsmount), EPERM, -1, 0},
    {CALL(fspick), EPERM, -1, 1},
    {CALL(mount_setattr), EPERM, -1, 1},
    {CALL(setns), EPERM, -1, 0},
    {CALL(open_by_handle_at), EPERM, -1, 1},
    {CALL(unshare), EPERM, CLONE_NEWUSER | 1, 0},
    {CALL(clone), EPERM, CLONE_NEWUSER | CLONE_FS, 0},
    {CALL(clone3), ENOSYS, 1, 0},
    {CALL(add_key), EPERM, 1, 1},
    {CALL(request_key), EPERM, 1, 1},
    {CALL(keyctl), EPERM, -1, 0},
    {CALL(bpf), EPERM, -1, 0},
    {CALL(perf_event_open), EPERM, 1, 0},
    {CALL(userfaultfd), EPERM, -1, 0},
    {CALL(io_uring_setup), ENOSYS, 0, 0},
    {CALL(io_uring_enter), ENOSYS, -1, 0},
    {CALL(io_uring_register), ENOSYS, -1, 0},
    {CALL(init_module), EPERM, 1, 0},
    {CALL(finit_module), EPERM, -1, 1},
    {CALL(delete_module), EPERM, 1, 0},
    {CALL(kexec_load), EPERM, 1, -1},
    {CALL(kexec_file_load), EPERM, -1, -1},
    {CALL(reboot), EPERM, 0, 0},
    {CALL(swapon), EPERM, 1, -1},
    {CALL(swapoff), EPERM, 1, 0},
    {CALL(acct), EPERM, 1, 0},
    {CALL(syslog), EPERM, -1, 0},
#ifdef __x86_64__
    {CALL(iopl), EPERM, 4, 0},
    {CALL(ioperm), EPERM, 0, 0},
#endif
    {CALL(vhangup), EPERM, 0, 0},
    {CALL(quotactl), EPERM, -1, 1},
    {CALL(quotactl_fd), EPERM, -1, 0},
    {CALL(ioctl), EPERM, -1, TIOCSTI},
    {CALL(ioctl), EPERM, -1, TIOCSTI | HIGH_BIT},
    {CALL(ioctl), EPERM, -1, TIOCLINUX},
    {CALL(ioctl), EPERM, -1, TIOCSETD},
    {CALL(ioctl), EPERM, -1, TIOCCONS},
    {CALL(socket), EAFNOSUPPORT, AF_VSOCK | HIGH_BIT, -1},
    {CALL(socketpair), EAFNOSUPPORT, AF_VSOCK, -1},
    {"open_tree_attr", 467, ENOSYS, -1, 1},
};

static bool answers(const char *name, long result, int expected)
{
    if (result >= 0 || errno != expected)
        printf("%s: %s\n", name, result >= 0 ? "went through" : strerror(errno));
    return result < 0 && errno == expected;
}

static bool foreign_calls_kill(void)
{
#ifdef __x86_64__
    int status;
    pid_t child = fork();
    if (child == 0)
        _exit(syscall(SYS_getpid | 0x40000000) < 0);
    return waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS;
#else
    return true;
#endif
}

int main(void)
{
    bool refused = foreign_calls_kill();
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        refused &= answers(calls[i].name,
                           syscall(calls[i].number, calls[i].first, calls[i].second, 0L, 0L, 0L),
                           calls[i].expected);
    for (int family = 0; family < AF_MAX; family++)
        if (family != AF_UNIX && family != AF_INET && family != AF_INET6 && family != AF_NETLINK)
            refused &= answers("socket", socket(family, -1, 0), EAFNOSUPPORT);
    puts(refused ? "all refused" : "not all refused");
    return !refused;
}
