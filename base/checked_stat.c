#include "base/checked_stat.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static _Thread_local int unanswered_error;
static _Thread_local unsigned unanswered_count;
static _Thread_local enum checked_scope current_scope;

static bool is_unanswered(int code)
{
    static const int answers[] = {0,     ENOENT, ENOTDIR, EISDIR, ELOOP,  EACCES,
                                  EPERM, EROFS,  EINVAL,  EFBIG,  ENOSYS, ENAMETOOLONG};
    if (current_scope == CHECKED_EXCEPT_DEAD_MOUNTS)
        return code == ENOMEM || code == EMFILE || code == ENFILE || code == EIO;
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        if (code == answers[i])
            return false;
    return true;
}

bool checked_note(bool succeeded)
{
    if (!succeeded && is_unanswered(errno)) {
        unanswered_error = errno;
        unanswered_count++;
    }
    return succeeded;
}

int checked_access(const char *path, int mode)
{
    return checked_note(access(path, mode) == 0) ? 0 : -1;
}

int checked_access_at(int dir, const char *name, int mode)
{
    return checked_note(faccessat(dir, name, mode, 0) == 0) ? 0 : -1;
}

int checked_stat(const char *path, struct stat *status)
{
    return checked_note(stat(path, status) == 0) ? 0 : -1;
}

int checked_lstat(const char *path, struct stat *status)
{
    return checked_note(lstat(path, status) == 0) ? 0 : -1;
}

int checked_lstat_at(int dir, const char *name, struct stat *status)
{
    return checked_note(fstatat(dir, name, status, AT_SYMLINK_NOFOLLOW) == 0) ? 0 : -1;
}

char *checked_realpath(const char *path, char *real)
{
    return checked_note(realpath(path, real)) ? real : NULL;
}

ssize_t checked_readlink(const char *path, char *target, size_t size)
{
    ssize_t length = readlink(path, target, size);
    checked_note(length >= 0);
    return length;
}

DIR *checked_opendir(const char *path)
{
    DIR *folder = opendir(path);
    checked_note(folder);
    return folder;
}

bool checked_is_folder(const char *path)
{
    struct stat status;
    return checked_stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

void checked_begin(enum checked_scope wanted)
{
    current_scope = wanted;
    unanswered_error = 0;
}

bool checked_all_answered(struct error *err)
{
    errno = unanswered_error;
    return !unanswered_error || fail_errno(err, "cannot examine all the files to hide and protect");
}

unsigned checked_count(void)
{
    return unanswered_count;
}

bool checked_answered_since(unsigned count)
{
    if (count != unanswered_count)
        errno = unanswered_error;
    return count == unanswered_count;
}
