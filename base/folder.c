#include "base/folder.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

DIR *folder_open(int dir, const char *name)
{
    int fd = openat(dir, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!checked_note(folder))
        fd_close(&fd);
    return folder;
}

static const struct dirent *read_entry(DIR *folder)
{
    errno = 0;
    const struct dirent *next = readdir(folder);
    checked_note(next);
    return next;
}

bool folder_next(DIR *folder, struct folder_entry *entry)
{
    for (const struct dirent *next; folder && (next = read_entry(folder));) {
        if (!strcmp(next->d_name, ".") || !strcmp(next->d_name, ".."))
            continue;
        *entry = (struct folder_entry){next->d_name, next->d_type};
        struct stat status;
        if (entry->type == DT_UNKNOWN && checked_lstat_at(dirfd(folder), entry->name, &status) == 0)
            entry->type = IFTODT(status.st_mode);
        return true;
    }
    return false;
}

void folder_close(DIR **folder)
{
    int saved = errno;
    if (*folder)
        closedir(*folder);
    *folder = NULL;
    errno = saved;
}

int folder_open_parent(int dir, const char *path)
{
    const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    int at = openat(dir, path[0] == '/' ? "/" : ".", flags);
    struct span word;
    for (struct span rest = span_of(path);
         at >= 0 && span_next_word(&rest, "/", &word) && rest.length;) {
        char name[NAME_MAX + 2];
        text_format(name, sizeof name, "%.*s", (int)word.length, word.data);
        AUTO_CLOSE int folder = at;
        at = openat(folder, name, flags);
    }
    checked_note(at >= 0);
    return at;
}

int folder_open_file(int dir, const char *path)
{
    const int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    AUTO_CLOSE int parent = folder_open_parent(dir, path);
    AUTO_CLOSE int fd = parent < 0 ? -1 : openat(parent, path_basename(path), flags);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return -1;
    errno = EINVAL;
    return S_ISREG(status.st_mode) ? fd_take(&fd) : -1;
}

bool folder_remove_tree(int dir, const char *name)
{
    if (unlinkat(dir, name, 0) == 0 || errno == ENOENT || unlinkat(dir, name, AT_REMOVEDIR) == 0)
        return true;
    if (errno != ENOTEMPTY && errno != EEXIST)
        return false;
    AUTO_FOLDER DIR *folder =
        fchmodat(dir, name, S_IRWXU, AT_SYMLINK_NOFOLLOW) == 0 ? folder_open(dir, name) : NULL;
    if (!folder)
        return false;
    for (struct folder_entry entry; folder_next(folder, &entry);)
        if (!folder_remove_tree(dirfd(folder), entry.name))
            return false;
    return unlinkat(dir, name, AT_REMOVEDIR) == 0;
}
