#include "jail/linux/init/nested_mounts.h"

#include "base/fd.h"

#include <assert.h>
#include <errno.h>
#include <linux/capability.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* The descriptors of the process that mounts. Its namespaces come last, in the order of joining. */
enum {
    FD_PROC,
    FD_TARGET,
    FD_USER,
    FD_MOUNTS,
    FD_OF_TYPE,
    FD_COUNT,
};

static const struct file_system {
    const char *type;
    const char *namespace; /* that it shows */
} file_systems[] = {
    {"tmpfs", NULL}, {"devpts", NULL}, {"proc", "pid"}, {"mqueue", "ipc"}, {"sysfs", "net"},
};

struct request {
    unsigned long flags;
    char source[PATH_MAX], type[PATH_MAX], options[PATH_MAX];
    int fds[FD_COUNT];
};

static uint64_t without_magic(uint64_t flags)
{
    return (flags & MS_MGC_MSK) == MS_MGC_VAL ? flags & ~(uint64_t)MS_MGC_MSK : flags;
}

/* In the order in which the kernel looks at them. */
bool nested_mounts_needs_init(uint64_t flags)
{
    flags = without_magic(flags);
    if (flags & (MS_REMOUNT | MS_BIND))
        return false;
    return flags & (MS_PRIVATE | MS_UNBINDABLE) || !(flags & (MS_SHARED | MS_SLAVE | MS_MOVE));
}

static bool may_mount(const struct caller *caller)
{
    AUTO_BUFFER struct buffer status = {0};
    if (!thread_status_read(caller->call.thread, &status))
        return false;
    errno = EPERM;
    return thread_status_number(&status, "CapEff:", 16) >> CAP_SYS_ADMIN & 1;
}

static bool open_namespace(const struct caller *caller, const char *name, int *fd)
{
    char path[48];
    text_format(path, sizeof path, "/proc/%d/ns/%s", caller->call.thread, name);
    return (*fd = open(path, O_RDONLY | O_CLOEXEC)) >= 0;
}

static bool read_text(const struct caller *caller, size_t index, char *out)
{
    const void *from = caller_pointer(caller, index);
    return !from || caller_read_text(caller, from, out, PATH_MAX);
}

static bool read_new_mount(const struct caller *caller, struct request *request)
{
    if (!read_text(caller, 0, request->source) || !read_text(caller, 2, request->type) ||
        !read_text(caller, 4, request->options))
        return false;
    for (size_t i = 0; i < COUNT_OF(file_systems); i++)
        if (!strcmp(request->type, file_systems[i].type))
            return !file_systems[i].namespace ||
                   open_namespace(caller, file_systems[i].namespace, &request->fds[FD_OF_TYPE]);
    caller_report_denial(caller, request->type);
    errno = EPERM;
    return false;
}

static bool read_request(const struct caller *caller, struct request *request)
{
    const unsigned long isolating = MS_PRIVATE | MS_UNBINDABLE;
    char target[PATH_MAX] = "";
    int *fds = request->fds;
    request->flags = without_magic(caller->call.notification.data.args[3]);
    if (!may_mount(caller) || !read_text(caller, 1, target))
        return false;
    if (request->flags & isolating)
        request->flags = (request->flags & ~isolating) | MS_SLAVE;
    else if (!read_new_mount(caller, request))
        return false;
    errno = ENOENT;
    return target[0] && (fds[FD_TARGET] = caller_open_path(caller, target)) >= 0 &&
           (fds[FD_PROC] = open("/proc", O_PATH | O_CLOEXEC)) >= 0 &&
           open_namespace(caller, "user", &fds[FD_USER]) &&
           open_namespace(caller, "mnt", &fds[FD_MOUNTS]) && caller_is_waiting(caller);
}

/* Like fork. The child sends no signal at its end, so init's reaping leaves it alone. */
static pid_t start_child(void)
{
    return (pid_t)syscall(SYS_clone, 0UL, NULL, NULL, NULL, NULL);
}

/* Returns the errno that the child ended with. */
static int await_child(pid_t child)
{
    int status = 0;
    while (child > 0 && waitpid(child, &status, __WALL) < 0)
        if (errno != EINTR)
            return errno;
    return child < 0 ? errno : WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}

/* No other descriptor of init may come near the workload's namespaces. */
static bool keep_only(int *fds, int count)
{
    for (int i = 0; i < count; i++)
        if ((fds[i] = fcntl(fds[i], F_DUPFD, FD_COUNT)) < 0)
            return false;
    for (int i = 0; i < count; i++)
        if (dup2(fds[i], i) < 0)
            return false;
    return syscall(SYS_close_range, count, ~0U, 0) == 0;
}

/* In the caller's user namespace it has the caller's rights, so the kernel checks all the rest. */
static _Noreturn void join_and_mount(struct request *request)
{
    static_assert(FD_TARGET == 1, "the path below names it");
    int count = request->fds[FD_OF_TYPE] < 0 ? FD_OF_TYPE : FD_COUNT;
    if (!keep_only(request->fds, count))
        _exit(errno);
    for (int fd = FD_USER; fd < count; fd++)
        if (setns(fd, 0) < 0)
            _exit(errno);
    pid_t child = strcmp(request->type, "proc") != 0 ? 0 : start_child(); /* only that enters */
    if (child)
        _exit(await_child(child));
    bool is_mounted = fchdir(FD_PROC) == 0 && mount(request->source, "self/fd/1", request->type,
                                                    request->flags, request->options) == 0;
    _exit(is_mounted ? 0 : errno);
}

long nested_mounts_perform(const struct caller *caller)
{
    struct request request = {0};
    for (size_t i = 0; i < FD_COUNT; i++)
        request.fds[i] = -1;
    pid_t child = read_request(caller, &request) ? start_child() : -1;
    if (child == 0)
        join_and_mount(&request);
    int error = await_child(child);
    for (size_t i = 0; i < FD_COUNT; i++)
        fd_close(&request.fds[i]);
    return -error;
}
