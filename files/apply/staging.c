#include "files/apply/staging.h"

#include "base/fd.h"
#include "base/folder.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Each fsync waits for the disk. For more, one sync of the whole file system is quicker. */
enum {
    MOST_SYNCED_SINGLY = 64
};

struct name {
    char text[24];
};

/* Without the dot, git 2.47 takes a copy that a kill leaves below .git/logs for a broken reflog. */
static struct name name_of(size_t index)
{
    struct name name;
    text_format(name.text, sizeof name.text, ".%zu", index);
    return name;
}

/* `depth` takes in the slash, and is 0 for the top. */
static int open_host_folder(int host, const char *path, size_t depth)
{
    char inside[PATH_MAX + 1];
    text_format(inside, sizeof inside, "%.*s.", (int)depth, path);
    return folder_open_parent(host, inside);
}

static int open_nearest_folder(int host, const char *path, size_t *depth)
{
    for (*depth = strlen(path);; --*depth) {
        if (*depth && path[*depth - 1] != '/')
            continue;
        int dir = open_host_folder(host, path, *depth);
        if (dir >= 0 || !*depth || (errno != ENOENT && errno != ENOTDIR && errno != ELOOP))
            return dir;
    }
}

static int open_staging(int dir)
{
    return openat(dir, CHANGES_STAGING_NAME, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* What a kill leaves behind must not end up in a commit. */
static int make_staging(int dir)
{
    int staging = open_staging(dir);
    if (staging >= 0 || mkdirat(dir, CHANGES_STAGING_NAME, S_IRWXU) < 0)
        return staging;
    staging = open_staging(dir);
    if (staging >= 0 && !file_create(staging, ".gitignore", 0600, span_of("*\n")))
        fd_close(&staging);
    return staging;
}

static bool syncs_singly(const struct changes *changes)
{
    return changes->count <= MOST_SYNCED_SINGLY;
}

static bool copy_file(const struct changes *changes, const struct change *change, int dir,
                      const char *name)
{
    AUTO_CLOSE int from = changes_open(changes->upper, change->path);
    AUTO_CLOSE int to =
        from < 0 ? -1 : openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    char bytes[65536];
    ssize_t length = -1;
    while (to >= 0 && (length = read(from, bytes, sizeof bytes)) > 0)
        if (!fd_write_all(to, bytes, (size_t)length))
            return false;
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, change->new_modified};
    return length == 0 && fchmod(to, change->new_mode & ACCESSPERMS) == 0 &&
           futimens(to, times) == 0 && (!syncs_singly(changes) || fsync(to) == 0);
}

static bool copy_link(int upper, const struct change *change, int dir, const char *name)
{
    char target[PATH_MAX] = "";
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, change->new_modified};
    AUTO_CLOSE int from = folder_open_parent(upper, change->path);
    return from >= 0 &&
           readlinkat(from, path_basename(change->path), target, sizeof target - 1) > 0 &&
           symlinkat(target, dir, name) == 0 &&
           utimensat(dir, name, times, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool set_folder_mode(int dir, const char *name, mode_t mode)
{
    AUTO_FOLDER DIR *folder = folder_open(dir, name);
    mode_t kept = ACCESSPERMS | S_ISGID | S_ISVTX;
    return folder && fchmod(dirfd(folder), (mode & kept) | S_IRWXU) == 0;
}

bool staging_copy(const struct changes *changes, size_t index, size_t *depth)
{
    const struct change *change = &changes->items[index];
    if (!change->new_mode || (S_ISDIR(change->new_mode) && change->old_mode))
        return true;
    AUTO_CLOSE int dir = open_nearest_folder(changes->workspace, change->path, depth);
    AUTO_CLOSE int staging = dir < 0 ? -1 : make_staging(dir);
    struct name name = name_of(index);
    if (staging < 0)
        return false;
    if (S_ISDIR(change->new_mode))
        return mkdirat(staging, name.text, S_IRWXU) == 0 &&
               set_folder_mode(staging, name.text, change->new_mode);
    return S_ISLNK(change->new_mode) ? copy_link(changes->upper, change, staging, name.text)
                                     : copy_file(changes, change, staging, name.text);
}

bool staging_sync_copies(const struct changes *changes)
{
    if (syncs_singly(changes))
        return true;
    AUTO_FOLDER DIR *top = folder_open(changes->workspace, ".");
    return top && system_sync_file_system(dirfd(top));
}

int staging_open_folder(const struct changes *changes, size_t index, size_t depth)
{
    AUTO_CLOSE int nearest =
        open_host_folder(changes->workspace, changes->items[index].path, depth);
    AUTO_CLOSE int staging = nearest < 0 ? -1 : open_staging(nearest);
    return staging < 0 ? -1
                       : openat(staging, name_of(index).text,
                                O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

bool staging_put(const struct changes *changes, size_t index, size_t depth, int dir)
{
    const struct change *change = &changes->items[index];
    const char *name = path_basename(change->path);
    if (!change->new_mode)
        return unlinkat(dir, name, S_ISDIR(change->old_mode) ? AT_REMOVEDIR : 0) == 0;
    if (S_ISDIR(change->old_mode))
        return set_folder_mode(dir, name, change->new_mode);
    AUTO_CLOSE int nearest = open_host_folder(changes->workspace, change->path, depth);
    AUTO_CLOSE int staging = nearest < 0 ? -1 : open_staging(nearest);
    return staging >= 0 && renameat(staging, name_of(index).text, dir, name) == 0;
}

/* Some file systems cannot sync a folder. One that was not added has nothing to sync. */
static bool sync_folder(int host, const char *path)
{
    AUTO_CLOSE int dir = folder_open_parent(host, path);
    AUTO_FOLDER DIR *folder = dir < 0 ? NULL : folder_open(dir, path_basename(path));
    return !folder || fsync(dirfd(folder)) == 0 || errno == EINVAL;
}

static bool sync_folders(int host, const struct change *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (S_ISDIR(items[i].new_mode) && !sync_folder(host, items[i].path))
            return false;
    return true;
}

bool staging_sync_names(const struct changes *changes)
{
    if (!syncs_singly(changes))
        return staging_sync_copies(changes);
    return sync_folder(changes->workspace, ".") &&
           sync_folders(changes->workspace, changes->items, changes->count) &&
           sync_folders(changes->workspace, changes->same, changes->same_count);
}

static void clear_in(int host, const struct change *items, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char path[PATH_MAX];
        if (!S_ISDIR(items[i].old_mode) || !path_join(path, items[i].path, CHANGES_STAGING_NAME))
            continue;
        AUTO_CLOSE int dir = folder_open_parent(host, path);
        if (dir >= 0)
            (void)!folder_remove_tree(dir, CHANGES_STAGING_NAME);
    }
}

void staging_clear(const struct changes *changes)
{
    if (changes->workspace >= 0)
        (void)!folder_remove_tree(changes->workspace, CHANGES_STAGING_NAME);
    clear_in(changes->workspace, changes->items, changes->count);
    clear_in(changes->workspace, changes->same, changes->same_count);
}
