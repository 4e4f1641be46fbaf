#include "jail/linux/notify/layer_copy_up.h"

#include "base/fd.h"
#include "base/folder.h"
#include "base/path.h"
#include "jail/linux/init/layer_contexts.h"
#include "jail/linux/init/mount_api.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

/* One folder, as the jail sees it and in the upper folder. */
struct place {
    int shown, upper;
};

static void close_place(struct place *place)
{
    fd_close(&place->shown);
    fd_close(&place->upper);
}

#define AUTO_PLACE __attribute__((cleanup(close_place)))

bool layer_examine(int folder, const char *name, struct stat *status)
{
    const int flags = AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH;
    struct statx more;
    if (statx(folder, name, flags, 0, &more) < 0 || fstatat(folder, name, status, flags) < 0)
        return false;
    errno = EBUSY;
    return !(more.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

void layer_temporary_name(char name[LAYER_TEMPORARY_NAME_SIZE])
{
    uint64_t number = 0;
    (void)!getrandom(&number, sizeof number, 0);
    text_format(name, LAYER_TEMPORARY_NAME_SIZE, ".sandy-net-%016" PRIx64, number);
}

/* Through the overlay, this makes the kernel copy the file up. */
static bool set_times(int folder, const char *name, const struct stat *status)
{
    struct timespec times[] = {status->st_atim, status->st_mtim};
    return utimensat(folder, name, times, AT_SYMLINK_NOFOLLOW) == 0;
}

/* The overlay finds the new folder only by looking its name up again, so not while it is in use. */
static bool copy_folder(const struct layer_access *access, struct place at, const char *name,
                        const struct stat *status)
{
    if (mkdirat(at.upper, name, 0700) == 0
            ? fchmodat(at.upper, name, status->st_mode & ALLPERMS, AT_SYMLINK_NOFOLLOW) < 0
            : errno != EEXIST)
        return false;
    AUTO_CLOSE int context = layer_contexts_ask(access->contexts, access->layer->path);
    if (context < 0 || !mount_forget_names(context))
        return false;
    if (set_times(at.shown, name, status))
        return true;
    errno = errno == EOVERFLOW || errno == EPERM ? EBUSY : errno;
    return false;
}

static bool copy_bytes(int folder, const char *name, const char *copy, mode_t mode)
{
    char bytes[65536];
    ssize_t length;
    AUTO_CLOSE int from = folder_open_file(folder, name);
    AUTO_CLOSE int to =
        from < 0 ? -1 : openat(folder, copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (to < 0)
        return false;
    while ((length = read(from, bytes, sizeof bytes)) > 0)
        if (!fd_write_all(to, bytes, (size_t)length))
            return false;
    return length == 0 && fchmod(to, mode & ACCESSPERMS) == 0;
}

static bool copy_link(int folder, const char *name, const char *copy)
{
    char target[PATH_MAX] = "";
    return readlinkat(folder, name, target, sizeof target - 1) > 0 &&
           symlinkat(target, folder, copy) == 0;
}

/* The kernel does not copy up a file that another one replaces. */
static bool copy_file(int folder, const char *name, const struct stat *status)
{
    char copy[LAYER_TEMPORARY_NAME_SIZE];
    layer_temporary_name(copy);
    if ((S_ISLNK(status->st_mode) ? copy_link(folder, name, copy)
                                  : copy_bytes(folder, name, copy, status->st_mode)) &&
        set_times(folder, copy, status) && renameat(folder, copy, folder, name) == 0)
        return true;
    int cause = errno;
    unlinkat(folder, copy, 0);
    errno = cause;
    return false;
}

static bool copy_entry(const struct layer_access *access, struct place at, const char *name,
                       struct stat *status)
{
    struct stat upper;
    if (!layer_examine(at.shown, name, status))
        return false;
    if (fstatat(at.upper, name, &upper, AT_SYMLINK_NOFOLLOW) == 0 &&
        (upper.st_uid == status->st_uid && upper.st_gid == status->st_gid))
        return true;
    if (!layer_is_unmapped(status))
        return set_times(at.shown, name, status);
    return S_ISDIR(status->st_mode) ? copy_folder(access, at, name, status)
                                    : copy_file(at.shown, name, status);
}

static struct place enter(struct place at, const char *name)
{
    const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    struct place inner = {openat(at.shown, name, flags), openat(at.upper, name, flags)};
    if (inner.shown < 0 || inner.upper < 0 || !layer_examine(inner.shown, "", &(struct stat){0}))
        close_place(&inner);
    return inner;
}

static bool copy_content(const struct layer_access *access, struct place parent, const char *name,
                         unsigned depth)
{
    AUTO_PLACE struct place at = enter(parent, name);
    AUTO_FOLDER DIR *folder =
        at.shown < 0 || depth == LAYER_DEEPEST ? NULL : folder_open(at.shown, ".");
    for (struct folder_entry entry; folder_next(folder, &entry);) {
        struct stat status;
        if (!copy_entry(access, at, entry.name, &status) ||
            (S_ISDIR(status.st_mode) && !copy_content(access, at, entry.name, depth + 1)))
            return false;
    }
    return folder;
}

/* A part of the home layer has no upper folder until something in it has changed. */
static int open_upper(const struct view_entry *layer, int shown)
{
    char path[PATH_MAX];
    struct stat status;
    if (!view_upper_folder(layer, path) ||
        (layer->is_layer_part && (fstat(shown, &status) < 0 || !set_times(shown, ".", &status))))
        return -1;
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* It goes on below a folder that is in use, so that the next run finds them all made. */
bool layer_copy_up(const struct layer_access *access, const char *path, bool recursive)
{
    char name[PATH_MAX];
    AUTO_PLACE struct place at = {mount_open(access->root, access->layer->path), -1};
    at.upper = open_upper(access->layer, at.shown);
    struct span word;
    bool is_in_use = false;
    for (struct span rest = span_of(path_relative_to(path, access->layer->path));
         at.shown >= 0 && at.upper >= 0 && span_next_word(&rest, "/", &word);) {
        struct stat status;
        text_format(name, sizeof name, "%.*s", (int)word.length, word.data);
        bool is_copied = copy_entry(access, at, name, &status);
        is_in_use |= !is_copied && errno == EBUSY;
        if (!is_copied && !is_in_use)
            return false;
        if (!rest.length && !is_in_use)
            return !recursive || copy_content(access, at, name, 0);
        AUTO_PLACE struct place outer = at;
        at = enter(outer, name);
    }
    errno = is_in_use ? EBUSY : errno;
    return false;
}
