#include "jail/linux/notify/exec_call.h"

#include "base/fd.h"
#include "jail/linux/notify/caller_memory.h"
#include "jail/linux/notify/path_walk.h"

#include <errno.h>
#include <sys/syscall.h>

/* The arguments of execveat, of which execve has the middle ones. */
struct exec_request {
    int folder;
    uint64_t path, arguments, environment;
    int flags;
};

static struct exec_request request_of(const struct exec_call *call)
{
    const __u64 *given = call->request->data.args;
    if (call->request->data.nr == SYS_execve)
        return (struct exec_request){AT_FDCWD, given[0], given[1], given[2], 0};
    return (struct exec_request){(int)given[0], given[1], given[2], given[3], (int)given[4]};
}

static int open_folder(int own_proc, int folder)
{
    char name[32] = "cwd";
    if (folder != AT_FDCWD)
        text_format(name, sizeof name, "fd/%d", folder);
    return openat(own_proc, name, O_PATH | O_CLOEXEC);
}

/* From the caller's own root, which a namespace in the jail or a narrowed command has. */
static bool find_file(struct exec_call *call)
{
    struct exec_request request = request_of(call);
    char path[32];
    text_format(path, sizeof path, "/proc/%u", call->request->pid);
    call->process = open(path, O_PATH | O_CLOEXEC);
    call->root = openat(call->process, "root", O_PATH | O_CLOEXEC);
    if (call->root < 0 || !caller_memory_path((pid_t)call->request->pid, request.path, call->given))
        return false;
    AUTO_CLOSE int folder = call->given[0] == '/' ? -1 : open_folder(call->process, request.folder);
    if (call->given[0] != '/' && folder < 0)
        return false;
    AUTO_WALK_END struct walk_end end = WALK_END_CLOSED;
    call->error = ENOENT;
    if (!call->given[0] && !(request.flags & AT_EMPTY_PATH))
        return true;
    if (path_walk((struct walk_start){call->root, folder, call->process}, call->given,
                  !(request.flags & AT_SYMLINK_NOFOLLOW), &end))
        call->file = fd_take(&end.file);
    else
        call->error = errno;
    return true;
}

void exec_call_read(struct exec_call *call, const struct seccomp_notif *request)
{
    *call = (struct exec_call){.request = request, .file = -1};
    call->outcome = find_file(call) ? EXEC_FAILS : EXEC_UNKNOWN;
    if (call->file < 0)
        return;
    if (fstat(call->file, &call->status) < 0 || !system_path_of(call->file, call->path))
        call->outcome = EXEC_UNKNOWN;
    else if (S_ISREG(call->status.st_mode) && call->status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH))
        call->outcome = EXEC_FOUND;
    else
        call->error = S_ISLNK(call->status.st_mode) ? ELOOP : EACCES;
}

const struct strings *exec_call_arguments(struct exec_call *call)
{
    if (call->has_arguments)
        return &call->arguments;
    call->has_arguments = caller_memory_strings((pid_t)call->request->pid,
                                                request_of(call).arguments, &call->arguments);
    if (!call->has_arguments)
        strings_clear(&call->arguments);
    return call->has_arguments ? &call->arguments : NULL;
}

bool exec_call_environment(const struct exec_call *call, struct strings *environment)
{
    return caller_memory_strings((pid_t)call->request->pid, request_of(call).environment,
                                 environment);
}

void exec_call_clear(struct exec_call *call)
{
    fd_close(&call->process);
    fd_close(&call->root);
    fd_close(&call->file);
    strings_clear(&call->arguments);
}
