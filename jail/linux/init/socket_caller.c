#include "jail/linux/init/socket_caller.h"

#include "base/fd.h"
#include "jail/linux/notify/path_walk.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/kcmp.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PIDFD_OF_THREAD = O_EXCL, /* Linux 6.9 */
    /* ERESTARTSYS. Delivery of a signal turns it into EINTR or a restart, as SA_RESTART says. */
    RESTART_OR_INTERRUPT = 512,
};

pthread_mutex_t caller_ids_lock = PTHREAD_MUTEX_INITIALIZER;

/* A process's pidfd gives the descriptors of its first thread, which nearly all threads share. */
static int open_pidfd(const struct socket_call *call)
{
    if (call->thread != call->process &&
        syscall(SYS_kcmp, call->process, call->thread, KCMP_FILES, 0UL, 0UL) > 0)
        return (int)syscall(SYS_pidfd_open, call->thread, PIDFD_OF_THREAD);
    return (int)syscall(SYS_pidfd_open, call->process, 0);
}

static bool read_option(int socket, int name, int *value)
{
    return getsockopt(socket, SOL_SOCKET, name, value, &(socklen_t){sizeof *value}) == 0;
}

bool caller_open(struct caller *caller)
{
    caller->socket = -1;
    if ((caller->pidfd = open_pidfd(&caller->call)) < 0)
        return false;
    if (caller->call.notification.data.nr == SYS_mount)
        return true;
    caller->socket = caller_copy_descriptor(caller, (int)caller->call.notification.data.args[0]);
    return caller->socket >= 0 && read_option(caller->socket, SO_DOMAIN, &caller->family) &&
           read_option(caller->socket, SO_TYPE, &caller->type);
}

void caller_close(struct caller *caller)
{
    fd_close(&caller->socket);
    fd_close(&caller->pidfd);
}

bool caller_is_waiting(const struct caller *caller)
{
    while (ioctl(caller->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &caller->call.notification.id) < 0)
        if (errno != EINTR)
            return false;
    return true;
}

int caller_copy_descriptor(const struct caller *caller, int fd)
{
    return (int)syscall(SYS_pidfd_getfd, caller->pidfd, fd, 0);
}

void *caller_pointer(const struct caller *caller, size_t index)
{
    void *pointer;
    memcpy(&pointer, &caller->call.notification.data.args[index], sizeof pointer);
    return pointer;
}

static bool is_whole(ssize_t copied, size_t size)
{
    if (copied >= 0)
        errno = EFAULT;
    return copied == (ssize_t)size;
}

bool caller_read_parts(const struct caller *caller, const struct iovec *parts, size_t count,
                       void *out, size_t size)
{
    struct iovec local = {out, size};
    return !size ||
           is_whole(process_vm_readv(caller->call.thread, &local, 1, parts, count, 0), size);
}

bool caller_read(const struct caller *caller, const void *from, void *out, size_t size)
{
    return caller_read_parts(caller, &(struct iovec){(void *)from, size}, 1, out, size);
}

/* A read that runs into an unmapped page returns what came before it. */
bool caller_read_text(const struct caller *caller, const void *from, char *out, size_t size)
{
    ssize_t length = process_vm_readv(caller->call.thread, &(struct iovec){out, size}, 1,
                                      &(struct iovec){(void *)from, size}, 1, 0);
    errno = length == (ssize_t)size ? ENAMETOOLONG : EFAULT;
    return length > 0 && memchr(out, '\0', (size_t)length);
}

bool caller_write(const struct caller *caller, void *to, unsigned value)
{
    struct iovec local = {&value, sizeof value};
    struct iovec remote = {to, sizeof value};
    pthread_mutex_lock(&caller_ids_lock);
    bool written =
        caller_is_waiting(caller) &&
        is_whole(process_vm_writev(caller->call.thread, &local, 1, &remote, 1, 0), sizeof value);
    pthread_mutex_unlock(&caller_ids_lock);
    return written;
}

/* Moves past `names` if the path starts with those whole components. */
static bool skip(const char **path, const char *names)
{
    size_t length = strlen(names);
    if (strncmp(*path, names, length) != 0 || ((*path)[length] && (*path)[length] != '/'))
        return false;
    *path += length;
    return true;
}

static bool skip_own_proc_folder(const struct caller *caller, const char **path)
{
    char by_number[32];
    text_format(by_number, sizeof by_number, "/proc/%d", caller->call.own_process);
    return skip(path, "/proc/self") || skip(path, "/proc/thread-self") || skip(path, by_number);
}

static int open_folder(const struct caller *caller, const char *name)
{
    char link[32];
    text_format(link, sizeof link, "/proc/%d/%s", caller->call.thread, name);
    return open(link, O_PATH | O_CLOEXEC);
}

static int open_root(const struct caller *caller)
{
    return caller->call.may_be_nested ? open_folder(caller, "root") : open("/", O_PATH | O_CLOEXEC);
}

static int open_numbered(const struct caller *caller, const char **path)
{
    *path += strspn(*path, "/");
    struct span name = {*path, strcspn(*path, "/")};
    *path += name.length;
    uint64_t number;
    int fd =
        span_to_number(name, INT32_MAX, &number) ? caller_copy_descriptor(caller, (int)number) : -1;
    errno = ENOENT;
    return fd;
}

/* Opens where the path starts, and moves past that. Programs shorten long names through /proc. */
static int open_start(const struct caller *caller, const char **path)
{
    const char *rest = *path;
    bool is_own = skip_own_proc_folder(caller, &rest);
    if (is_own ? skip(&rest, "/fd") : skip(&rest, "/dev/fd")) {
        *path = rest;
        return open_numbered(caller, path);
    }
    bool is_relative = rest == *path ? *rest != '/' : skip(&rest, "/cwd");
    if (is_relative || (is_own && skip(&rest, "/root")))
        *path = rest;
    return is_relative ? open_folder(caller, "cwd") : open_root(caller);
}

/* The kernel would take an absolute symlink from init's root. */
static int open_nested(const struct caller *caller, int start, const char *path)
{
    AUTO_CLOSE int root = open_root(caller);
    AUTO_WALK_END struct walk_end end = WALK_END_CLOSED;
    if (root < 0 || !path_walk((struct walk_start){root, start, -1}, path, true, &end))
        return -1;
    errno = ENOENT;
    return fd_take(&end.file);
}

int caller_open_path(const struct caller *caller, const char *path)
{
    AUTO_CLOSE int start = open_start(caller, &path);
    path += strspn(path, "/");
    if (start < 0 || !*path)
        return fd_take(&start);
    if (caller->call.may_be_nested)
        return open_nested(caller, start, path);
    /* Any other link of /proc would be followed as init, and with its right to trace. */
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_MAGICLINKS};
    return (int)syscall(SYS_openat2, start, path, &how, sizeof how);
}

void caller_report_denial(const struct caller *caller, const char *subject)
{
    struct socket_denial denial = {.who.pid = (unsigned)caller->call.process_in_jail,
                                   .is_mount = caller->call.notification.data.nr == SYS_mount};
    char program[32];
    text_format(program, sizeof program, "/proc/%d/exe", caller->call.thread);
    if (readlink(program, denial.who.exe, sizeof denial.who.exe - 1) < 0)
        denial.who.exe[0] = '\0';
    text_format(denial.path, sizeof denial.path, "%s", subject);
    send(caller->channel, &denial, sizeof denial, MSG_DONTWAIT | MSG_NOSIGNAL);
}

int caller_interruption(const struct caller *caller, bool may_restart)
{
    AUTO_BUFFER struct buffer status = {0};
    if (!caller_is_waiting(caller))
        return EINTR;
    if (!thread_status_read(caller->call.thread, &status))
        return 0;
    uint64_t unblocked = ~thread_status_number(&status, "SigBlk:", 16);
    bool for_thread = thread_status_number(&status, "SigPnd:", 16) & unblocked;
    bool for_process = thread_status_number(&status, "ShdPnd:", 16) & unblocked;
    if (!for_thread && !for_process)
        return 0;
    /* If another thread took the signal, the program would see the kernel's own code. */
    return may_restart && (for_thread || caller->call.is_alone) ? RESTART_OR_INTERRUPT : EINTR;
}
