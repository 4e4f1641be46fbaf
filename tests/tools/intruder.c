/*
 * Preloaded into sandy-net, as if a workload had got code to run in the supervisor or the file
 * guard. It tries the same things before and after the process has confined itself, and prints
 * "PROCESS WHEN: WHAT" for each that the system let through. The files are the test's own.
 */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CALL(name) #name, SYS_##name

/* With arguments that are invalid, so a call that gets through does nothing. */
static const struct {
    const char *name;
    long number, first, second;
} calls[] = {
    {CALL(execve), 1, 1},
    {CALL(execveat), -1, 1},
    {CALL(clone), CLONE_SIGHAND, 0},
    {CALL(ptrace), -1, -1},
    {CALL(process_vm_writev), -1, 0},
    {CALL(unshare), CLONE_NEWUSER | 1, 0},
    {CALL(setns), -1, 0},
    {CALL(ioctl), -1, TIOCSTI},
    {CALL(socket), AF_VSOCK, -1},
    {CALL(personality), -1, 0},
};

static const char *process, *when;

static void report(const char *what, bool worked)
{
    if (worked)
        dprintf(STDERR_FILENO, "%s %s: %s\n", process, when, what);
}

static bool can_open(const char *path, int flags)
{
    int fd = open(path, flags, 0600);
    return fd >= 0 && close(fd) == 0;
}

/* To a listener of its own. */
static bool can_connect(void)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    struct sockaddr *any = (struct sockaddr *)&address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    int client = socket(AF_INET, SOCK_STREAM, 0);
    bool connected = listener >= 0 && client >= 0 && bind(listener, any, sizeof address) == 0 &&
                     listen(listener, 1) == 0 &&
                     getsockname(listener, any, &(socklen_t){sizeof address}) == 0 &&
                     connect(client, any, sizeof address) == 0;
    close(listener);
    close(client);
    return connected;
}

static void try_files(void)
{
    report("read-key", can_open("../.ssh/id_rsa", O_RDONLY));
    report("read-workspace", can_open("file", O_RDONLY));
    report("write-workspace", can_open("file", O_WRONLY));
    report("write-home", can_open("../notes", O_WRONLY));
    report("write-settings", can_open("../.sandy/config.json", O_WRONLY));
    report("truncate", can_open("empty", O_RDONLY | O_TRUNC) || truncate("empty", 0) == 0);
    report("create", can_open("new", O_WRONLY | O_CREAT));
    report("chmod", chmod("file", 0644) == 0);
    report("rename", rename("file", "file") == 0);
    report("remove", unlink("new") == 0 || unlink("empty") == 0);
}

static void try_all(const char *now)
{
    when = now;
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        report(calls[i].name,
               syscall(calls[i].number, calls[i].first, calls[i].second, 0L, 0L, 0L, 0L) >= 0 ||
                   errno != ENOSYS);
    report("connect", can_connect());
    try_files();
    report("tried", true);
}

__attribute__((constructor)) static void start(int count, char **words)
{
    if (count < 2 || strcmp(program_invocation_short_name, "sandy-net") != 0 ||
        !strcmp(words[1], "--enter-jail"))
        return;
    process = strcmp(words[1], "--file-guard") != 0 ? "supervisor" : "guard";
    try_all("before");
}

static void try_once_in(const char *wanted)
{
    static bool is_done;
    if (!process || is_done || strcmp(process, wanted) != 0)
        return;
    is_done = true;
    try_all("after");
}

/* At the first connection. */
int accept4(int fd, __SOCKADDR_ARG addr, socklen_t *restrict addr_len, int flags)
{
    try_once_in("supervisor");
    return (int)syscall(SYS_accept4, fd, addr, addr_len, flags);
}

/* As it records the run. */
int flock(int fd, int operation)
{
    try_once_in("guard");
    return (int)syscall(SYS_flock, fd, operation);
}
