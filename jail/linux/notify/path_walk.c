#include "jail/linux/notify/path_walk.h"

#include "base/fd.h"

#include <errno.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

enum {
    MOST_LINKS = 40
};

struct walk {
    struct walk_start start;
    struct walk_end *at; /* `file` is where the walk stands */
    char pending[PATH_MAX];
    struct span rest;
    int links;
};

void walk_end_close(struct walk_end *end)
{
    fd_close(&end->folder);
    fd_close(&end->file);
}

static int copy_of(int fd)
{
    return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

/* Takes over the descriptor. */
static bool jump_to(struct walk *walk, int fd)
{
    walk_end_close(walk->at);
    return (walk->at->file = fd) >= 0;
}

static bool is_same_place(int one, int other)
{
    struct statx first;
    struct statx second;
    return statx(one, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &first) == 0 &&
           statx(other, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &second) == 0 &&
           first.stx_mnt_id == second.stx_mnt_id && first.stx_ino == second.stx_ino &&
           first.stx_dev_minor == second.stx_dev_minor;
}

/* Such a link leads to an open file, whatever its text says. */
static bool follow_link_in_proc(struct walk *walk)
{
    const struct walk_end *at = walk->at;
    errno = ELOOP;
    if (walk->start.own_proc < 0)
        return false;
    bool is_own = !strcmp(at->name, "self") || !strcmp(at->name, "thread-self");
    return jump_to(walk, is_own ? copy_of(walk->start.own_proc)
                                : openat(at->folder, at->name, O_PATH | O_CLOEXEC));
}

static bool follow_link(struct walk *walk)
{
    struct walk_end *at = walk->at;
    struct statfs system;
    errno = ELOOP;
    if (++walk->links > MOST_LINKS || fstatfs(at->folder, &system) < 0)
        return false;
    if (system.f_type == PROC_SUPER_MAGIC)
        return follow_link_in_proc(walk);
    char target[PATH_MAX];
    ssize_t length = readlinkat(at->file, "", target, sizeof target - 1);
    if (length <= 0)
        return false;
    target[length] = '\0';
    errno = ENAMETOOLONG;
    if (!text_append(target, sizeof target, "/%.*s", (int)walk->rest.length, walk->rest.data))
        return false;
    walk->rest = span_of(memcpy(walk->pending, target, strlen(target) + 1));
    return jump_to(walk, target[0] == '/' ? copy_of(walk->start.root) : fd_take(&at->folder));
}

static bool step(struct walk *walk, struct span name, bool follow)
{
    struct walk_end *at = walk->at;
    bool is_last = strspn(walk->rest.data, "/") == walk->rest.length;
    if (span_equals(name, ".") ||
        (span_equals(name, "..") && is_same_place(at->file, walk->start.root)))
        return jump_to(walk, fd_take(&at->file));
    /* `own_proc` lies in the /proc of the process that walks, which may show more. */
    if (span_equals(name, "..") && is_same_place(at->file, walk->start.own_proc))
        return jump_to(walk, openat(walk->start.root, "proc", O_PATH | O_NOFOLLOW | O_CLOEXEC));
    if (span_equals(name, ".."))
        return jump_to(walk, openat(at->file, "..", O_PATH | O_CLOEXEC));
    errno = ENAMETOOLONG;
    if (!text_format(at->name, sizeof at->name, "%.*s", (int)name.length, name.data))
        return false;
    fd_close(&at->folder);
    at->folder = fd_take(&at->file);
    if ((at->file = openat(at->folder, at->name, O_PATH | O_NOFOLLOW | O_CLOEXEC)) < 0)
        return is_last && errno == ENOENT;
    struct stat status;
    return (is_last && !follow) ||
           (fstat(at->file, &status) == 0 && (!S_ISLNK(status.st_mode) || follow_link(walk)));
}

/* Most paths have no link before their last name, and one look-up gets there. */
static void skip_plain_folders(struct walk *walk, const char *path)
{
    size_t first = strspn(path, "/");
    const char *last = strrchr(path + first, '/');
    if (!last || !last[1] || strstr(path, "..") ||
        !text_format(walk->pending, PATH_MAX, "%.*s", (int)(last - path - (ptrdiff_t)first),
                     path + first))
        return;
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
    int folder = (int)syscall(SYS_openat2, walk->at->file, walk->pending, &how, sizeof how);
    if (folder >= 0 && jump_to(walk, folder))
        walk->rest = span_of(last);
}

bool path_walk(struct walk_start start, const char *path, bool follow, struct walk_end *end)
{
    struct walk walk = {start, end, .rest = span_of(path)};
    if (!jump_to(&walk, copy_of(path[0] == '/' ? start.root : start.folder)))
        return false;
    skip_plain_folders(&walk, path);
    for (struct span name; span_next_word(&walk.rest, "/", &name);)
        if (!step(&walk, name, follow))
            return false;
    return true;
}
