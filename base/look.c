#include "base/look.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static _Thread_local int hindrance;
static _Thread_local enum look_rigour rigour;

static bool is_hindrance(int code)
{
    static const int answers[] = {0,     ENOENT, ENOTDIR, EISDIR, ELOOP,  EACCES,
                                  EPERM, EROFS,  EINVAL,  EFBIG,  ENOSYS, ENAMETOOLONG};
    if (rigour == LOOK_PAST_DEAD_MOUNTS)
        return code == ENOMEM || code == EMFILE || code == ENFILE || code == EIO;
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        if (code == answers[i])
            return false;
    return true;
}

bool look_note(bool succeeded)
{
    if (!succeeded && is_hindrance(errno))
        hindrance = errno;
    return succeeded;
}

int look_access(const char *path, int mode)
{
    return look_note(access(path, mode) == 0) ? 0 : -1;
}

int look_access_at(int dir, const char *name, int mode)
{
    return look_note(faccessat(dir, name, mode, 0) == 0) ? 0 : -1;
}

int look_stat(const char *path, struct stat *status)
{
    return look_note(stat(path, status) == 0) ? 0 : -1;
}

int look_lstat(const char *path, struct stat *status)
{
    return look_note(lstat(path, status) == 0) ? 0 : -1;
}

int look_lstat_at(int dir, const char *name, struct stat *status)
{
    return look_note(fstatat(dir, name, status, AT_SYMLINK_NOFOLLOW) == 0) ? 0 : -1;
}

char *look_realpath(const char *path, char *real)
{
    return look_note(realpath(path, real)) ? real : NULL;
}

ssize_t look_readlink(const char *path, char *target, size_t size)
{
    ssize_t length = readlink(path, target, size);
    look_note(length >= 0);
    return length;
}

DIR *look_opendir(const char *path)
{
    DIR *folder = opendir(path);
    look_note(folder);
    return folder;
}

bool look_is_folder(const char *path)
{
    struct stat status;
    return look_stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

void look_begin(enum look_rigour wanted)
{
    rigour = wanted;
    hindrance = 0;
}

bool look_was_complete(struct error *err)
{
    errno = hindrance;
    return !hindrance || fail_errno(err, "cannot examine all the files to hide and protect");
}
