#include "jail/container/run_folder.h"

#include "base/fd.h"
#include "base/folder.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>

#define NAME_PREFIX "sandy-net-"

static int open_locked(int dir, const char *name, int how)
{
    AUTO_CLOSE int fd = openat(dir, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return fd >= 0 && flock(fd, how) == 0 ? fd_take(&fd) : -1;
}

/* The parent's lock keeps a sweep from finding a folder that is made but not locked yet. */
static int make_locked(char *path)
{
    uint8_t random[8];
    char name[sizeof NAME_PREFIX + 2 * sizeof random] = NAME_PREFIX;
    AUTO_CLOSE int parent = open_locked(AT_FDCWD, path, LOCK_SH);
    if (parent < 0 || getentropy(random, sizeof random) < 0)
        return -1;
    text_hex(name + strlen(NAME_PREFIX), random, sizeof random);
    return path_append(path, name) && mkdirat(parent, name, 0700) == 0
               ? open_locked(parent, name, LOCK_EX)
               : -1;
}

int run_folder_make(const char *project_folder, char *path, struct error *err)
{
    char parent[PATH_MAX];
    if (!path_join(parent, project_folder, "containers")) {
        error_set(err, "the path of the state folder is too long");
        return -1;
    }
    if (!path_make_folders(parent, 0700, err))
        return -1;
    int lock = realpath(parent, path) ? make_locked(path) : -1;
    if (lock < 0)
        error_set_errno(err, "cannot make a folder for the container in %s", parent);
    return lock;
}

static int lock_if_abandoned(const char *parent, const char *name)
{
    AUTO_CLOSE int turn = open_locked(AT_FDCWD, parent, LOCK_EX);
    return turn < 0 ? -1 : open_locked(turn, name, LOCK_EX | LOCK_NB);
}

void run_folder_sweep(const char *own, void (*remove_container)(void *context, const char *name),
                      void *context)
{
    char parent[PATH_MAX];
    text_format(parent, sizeof parent, "%s", own);
    AUTO_FOLDER DIR *folder = path_to_parent(parent) ? folder_open(AT_FDCWD, parent) : NULL;
    for (struct folder_entry entry; folder_next(folder, &entry);) {
        char path[PATH_MAX];
        AUTO_CLOSE int lock =
            text_starts_with(entry.name, NAME_PREFIX) ? lock_if_abandoned(parent, entry.name) : -1;
        if (lock < 0 || !path_join(path, parent, entry.name))
            continue;
        remove_container(context, entry.name);
        run_folder_remove(path);
    }
}

void run_folder_remove(const char *path)
{
    if (!folder_remove_tree(AT_FDCWD, path))
        notice("cannot remove %s: %s", path, strerror(errno));
}
