#include "jail/linux/notify/reading_opens.h"

#include "base/fd.h"

#include <linux/openat2.h>
#include <sys/statvfs.h>

/* Through the caller's own root and no symlink, so that its covers hold. */
static int open_as_caller(const struct reported_call *reported, const char *path)
{
    char link[32];
    text_format(link, sizeof link, "/proc/%u/root", reported->request->pid);
    AUTO_CLOSE int root = open(link, O_PATH | O_CLOEXEC);
    struct open_how how = {.flags = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS};
    return root < 0 ? -1 : (int)syscall(SYS_openat2, root, path, &how, sizeof how);
}

int reading_opens_answer(const struct reported_call *reported, const struct call_path *found)
{
    const struct file_plan *files = reported->violations->files;
    const struct attempt *attempt = &found->attempt;
    if (!files->opens_all_for_writing || reported->call->kind != CALL_OPENS ||
        !S_ISREG(attempt->existing) ||
        (call_paths_open_request(reported).flags & (O_ACCMODE | O_CREAT | O_TRUNC | O_APPEND)) !=
            O_RDWR)
        return -1;
    const struct view_entry *holder = view_at(&files->view, attempt->path);
    bool is_covered = holder->kind == VIEW_HIDE && !files->scratch_is_closed;
    AUTO_CLOSE int fd =
        view_shows_host(holder) || is_covered ? open_as_caller(reported, attempt->path) : -1;
    struct stat status;
    struct statvfs mount;
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || fstatvfs(fd, &mount) < 0)
        return -1;
    bool is_writable = holder->kind == VIEW_WRITE && !(mount.f_flag & ST_RDONLY) &&
                       (status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH));
    return is_writable ? -1 : fd_take(&fd);
}
