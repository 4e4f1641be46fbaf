#include "base/atomic_file.h"

#include "base/fd.h"
#include "base/folder.h"
#include "base/path.h"

#include <errno.h>
#include <stdio.h>

enum {
    RANDOM_BYTES = 6,
    TEMPORARY_NAME_SIZE = 32,
};

/* A rename ignores the old file's type and mode, so they are checked here. */
static bool may_replace(int dir, const char *name, struct stat *old)
{
    *old = (struct stat){0};
    if (fstatat(dir, name, old, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT;
    errno = S_ISLNK(old->st_mode) ? ELOOP : S_ISDIR(old->st_mode) ? EISDIR : EINVAL;
    return S_ISREG(old->st_mode) && faccessat(dir, name, W_OK, 0) == 0;
}

static int create_temporary(int dir, mode_t mode, char name[TEMPORARY_NAME_SIZE])
{
    uint8_t random[RANDOM_BYTES];
    char digits[2 * RANDOM_BYTES + 1];
    if (getentropy(random, sizeof random) < 0)
        return -1;
    text_hex(digits, random, sizeof random);
    text_format(name, TEMPORARY_NAME_SIZE, ".sandy-new-%s", digits);
    return openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

/* Only root can keep another user's ownership. Another group must not get the old one's rights. */
static bool copy_access(int fd, const struct stat *old)
{
    bool has_group =
        fchown(fd, old->st_uid, old->st_gid) == 0 || fchown(fd, (uid_t)-1, old->st_gid) == 0;
    return fchmod(fd, old->st_mode & (has_group ? ACCESSPERMS : S_IRWXU | S_IRWXO)) == 0;
}

/* The file is whole either way, and some file systems cannot sync a folder. */
static void sync_folder(int dir)
{
    AUTO_CLOSE int folder = openat(dir, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0)
        fsync(folder);
}

bool atomic_file_write(int dir, const char *name, mode_t mode, struct span content)
{
    struct stat old;
    char temporary[TEMPORARY_NAME_SIZE];
    if (!may_replace(dir, name, &old))
        return false;
    AUTO_CLOSE int fd = create_temporary(dir, old.st_mode ? 0600 : mode, temporary);
    if (fd < 0)
        return false;
    if (fd_write_all(fd, content.data, content.length) && (!old.st_mode || copy_access(fd, &old)) &&
        fsync(fd) == 0 && renameat(dir, temporary, dir, name) == 0) {
        sync_folder(dir);
        return true;
    }
    int cause = errno;
    unlinkat(dir, temporary, 0);
    errno = cause;
    return false;
}

bool atomic_file_write_path(const char *path, mode_t mode, struct span content)
{
    char real[PATH_MAX];
    if (!path_resolve(path, real, NULL) && errno != ENOENT)
        return false;
    AUTO_CLOSE int dir = folder_open_parent(AT_FDCWD, real);
    return dir >= 0 && atomic_file_write(dir, path_basename(real), mode, content);
}
