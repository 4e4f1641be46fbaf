#include "jail/write_notify.h"

#include "base/fd.h"
#include "base/thread.h"
#include "jail/linux/filter.h"
#include "jail/linux/init/channel.h"
#include "jail/linux/socket_forward.h"
#include "jail/linux/writing_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* One for the process. It has a thread of its own, because the caller waits for every answer. */
static struct write_notify {
    int listener, root;
    struct violations *violations;
    struct socket_forward sockets;
    uint64_t calls;
    bool running;
    pthread_t thread;
} state;

/* A read that runs into an unmapped page returns what came before it. */
static size_t read_memory(unsigned pid, uint64_t address, void *out, size_t size)
{
    void *remote;
    memcpy(&remote, &address, sizeof remote);
    ssize_t length = process_vm_readv((pid_t)pid, &(struct iovec){out, size}, 1,
                                      &(struct iovec){remote, size}, 1, 0);
    return (size_t)LARGER(length, 0);
}

static bool read_link(const char *link, char *out)
{
    ssize_t length = readlink(link, out, PATH_MAX - 1);
    out[LARGER(length, 0)] = '\0';
    return out[0] == '/';
}

static bool read_name(const struct seccomp_notif *request, const struct writing_call *call,
                      size_t which, char *path)
{
    char given[PATH_MAX];
    uint64_t address = request->data.args[call->names[which].path - 1];
    if (!memchr(given, '\0', read_memory(request->pid, address, given, 256)) &&
        !memchr(given, '\0', read_memory(request->pid, address, given, sizeof given)))
        return false;
    if (given[0] == '/')
        return text_format(path, PATH_MAX, "%s", given);
    int folder = call->names[which].folder ? (int)request->data.args[call->names[which].folder - 1]
                                           : AT_FDCWD;
    char link[48];
    if (folder == AT_FDCWD)
        text_format(link, sizeof link, "/proc/%u/cwd", request->pid);
    else
        text_format(link, sizeof link, "/proc/%u/fd/%d", request->pid, folder);
    return given[0] && read_link(link, path) && path_append(path, given);
}

static int open_in_jail(const struct write_notify *notify, const char *path, bool follow,
                        uint64_t more)
{
    struct open_how how = {
        .flags = O_PATH | O_CLOEXEC | (follow ? 0U : O_NOFOLLOW),
        .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS | more,
    };
    return (int)syscall(SYS_openat2, notify->root, path, &how, sizeof how);
}

static bool path_of(int fd, char *out)
{
    char link[32];
    text_format(link, sizeof link, "/proc/self/fd/%d", fd);
    return fd >= 0 && read_link(link, out);
}

/* Resolves a path as the jail would. False if not even its folder exists. */
static bool resolve(const struct write_notify *notify, char *path, bool follow,
                    struct attempt *attempt)
{
    AUTO_CLOSE int fd = open_in_jail(notify, path, follow, 0);
    struct stat status;
    attempt->existing = fd >= 0 && fstat(fd, &status) == 0 ? status.st_mode & S_IFMT : 0;
    if (fd >= 0 || errno != ENOENT)
        return path_of(fd, attempt->path);
    while (text_ends_with(path, "/"))
        path[strlen(path) - 1] = '\0';
    char name[NAME_MAX + 1];
    if (!text_format(name, sizeof name, "%s", path_basename(path)) || !path_to_parent(path))
        return false;
    fd = open_in_jail(notify, path, true, 0);
    return path_of(fd, attempt->path) && path_append(attempt->path, name);
}

/*
 * Most calls create a file under a plain path, and one look-up shows that: with no link on the way,
 * the path is already the real one. Anything else, and anything to refuse, takes the long way.
 */
static bool is_harmless_and_new(const struct write_notify *notify, const char *path,
                                struct attempt *attempt)
{
    if (strstr(path, "/.") || strstr(path, "//") || text_ends_with(path, "/"))
        return false;
    AUTO_CLOSE int fd = open_in_jail(notify, path, true, RESOLVE_NO_SYMLINKS);
    attempt->existing = 0;
    return fd < 0 && errno == ENOENT && text_format(attempt->path, PATH_MAX, "%s", path) &&
           !violations_judge(notify->violations, attempt, &(struct violation){0});
}

/* The notification has the id of a thread on the host; the log wants the process in the jail. */
static void identify(unsigned thread, struct process *who)
{
    AUTO_BUFFER struct buffer status = {0};
    who->pid = thread_status_read((pid_t)thread, &status)
                   ? (unsigned)thread_status_number(&status, "NStgid:", 10)
                   : 0;
    char path[32];
    text_format(path, sizeof path, "/proc/%u/exe", thread);
    read_link(path, who->exe);
}

static uint64_t open_flags(const struct seccomp_notif *request, const struct writing_call *call)
{
    uint64_t flags = call->flags ? request->data.args[call->flags - 1] : O_WRONLY | O_CREAT;
    if (call->number == SYS_openat2 &&
        !read_memory(request->pid, request->data.args[2], &flags, sizeof flags))
        return 0;
    return flags;
}

/* False for a name that this call cannot change, or may. */
static bool describe(const struct write_notify *notify, const struct seccomp_notif *request,
                     const struct writing_call *call, size_t which, struct attempt *attempt)
{
    static const enum file_op ops[] = {
        [CALL_OPENS] = FILE_WRITE,    [CALL_TRUNCATES] = FILE_WRITE, [CALL_CREATES] = FILE_CREATE,
        [CALL_REMOVES] = FILE_REMOVE, [CALL_RENAMES] = FILE_RENAME,  [CALL_LINKS] = FILE_LINK,
        [CALL_CHMODS] = FILE_CHMOD,
    };
    uint64_t flags = call->kind == CALL_OPENS ? open_flags(request, call) : O_WRONLY;
    bool is_exclusive = (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
    attempt->op =
        is_exclusive || (call->kind == CALL_LINKS && which) ? FILE_CREATE : ops[call->kind];
    bool follow = (attempt->op == FILE_WRITE && !(flags & O_NOFOLLOW)) || attempt->op == FILE_CHMOD;
    char path[PATH_MAX];
    if (!(flags & (O_ACCMODE | O_CREAT | O_TRUNC)) || !read_name(request, call, which, path) ||
        (attempt->op == FILE_CREATE && is_harmless_and_new(notify, path, attempt)) ||
        !resolve(notify, path, follow, attempt))
        return false;
    if (attempt->op == FILE_WRITE && !attempt->existing)
        attempt->op = FILE_CREATE;
    bool may_create = which || call->kind == CALL_CREATES || flags & O_CREAT;
    return attempt->existing ? attempt->op != FILE_WRITE || flags & (O_ACCMODE | O_TRUNC)
                             : may_create;
}

static bool must_refuse(struct write_notify *notify, const struct seccomp_notif *request)
{
    const struct writing_call *call = writing_calls;
    while (call < writing_calls + COUNT_OF(writing_calls) - 1 && call->number != request->data.nr)
        call++;
    for (size_t which = 0; which < COUNT_OF(call->names) && call->names[which].path; which++) {
        struct attempt attempt;
        struct violation violation;
        if (!describe(notify, request, call, which, &attempt) ||
            !violations_judge(notify->violations, &attempt, &violation))
            continue;
        struct process who;
        identify(request->pid, &who);
        violations_record(notify->violations, &attempt, &violation, &who);
        return violation.must_refuse;
    }
    return false;
}

static void answer_next_call(struct write_notify *notify)
{
    struct seccomp_notif request = {0};
    if (ioctl(notify->listener, SECCOMP_IOCTL_NOTIF_RECV, &request) < 0)
        return; /* the caller was interrupted or killed */
    if (socket_forward_call(&notify->sockets, notify->listener, &request))
        return;
    notify->calls++;
    if (must_refuse(notify, &request))
        notified_call_answer(notify->listener, request.id, -EROFS);
    else
        notified_call_continue(notify->listener, request.id);
}

static void *answer_calls(void *argument)
{
    struct write_notify *notify = argument;
    struct pollfd watched[] = {{.fd = notify->listener, .events = POLLIN},
                               {.fd = notify->sockets.channel, .events = POLLIN}};
    while (!(watched[0].revents & (POLLHUP | POLLNVAL))) {
        if (poll(watched, COUNT_OF(watched), -1) < 0)
            continue;
        if (watched[1].revents)
            socket_forward_log_denials(&notify->sockets, notify->violations);
        if (watched[1].revents & POLLHUP)
            watched[1].fd = -1;
        if (watched[0].revents & POLLIN)
            answer_next_call(notify);
    }
    return NULL;
}

bool write_notify_start(struct write_notify_handles handles, struct violations *violations,
                        struct error *err)
{
    state = (struct write_notify){.listener = handles.fds[HANDLE_WRITES],
                                  .root = handles.fds[HANDLE_ROOT],
                                  .violations = violations,
                                  .sockets.channel = handles.fds[HANDLE_SOCKET_CALLS]};
    if (state.listener < 0) {
        fd_close(&state.root);
        return true;
    }
    ioctl(state.listener, NOTIFY_SET_FLAGS, NOTIFY_SYNCHRONOUS_WAKE_UP);
    state.running = thread_start(&state.thread, answer_calls, &state);
    return state.running || fail_errno(err, "cannot watch the jail's writes");
}

bool write_notify_finish(void)
{
    if (!state.running)
        return true;
    pthread_join(state.thread, NULL);
    fd_close(&state.root);
    return state.calls;
}
