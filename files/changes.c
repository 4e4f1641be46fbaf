#include "files/changes.h"

#include "base/fd.h"
#include "base/folder.h"
#include "base/list.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char temporary_name[] = ".sandy-net-apply";

struct comparison {
    struct changes *changes;
    char path[PATH_MAX]; /* starts with "./" */
    struct error *err;
};

static bool note(struct comparison *comparison, const struct stat *old, mode_t new_mode)
{
    struct changes *changes = comparison->changes;
    struct change *items = array_grow(changes->items, changes->count, sizeof *items);
    if (!items)
        return fail_memory(comparison->err);
    changes->items = items;
    items[changes->count] = (struct change){
        .kind = !new_mode ? CHANGE_DELETED
                : old     ? CHANGE_MODIFIED
                          : CHANGE_ADDED,
        .path = strdup(comparison->path + 2),
        .old_mode = old ? old->st_mode : 0,
        .new_mode = new_mode,
        .old_inode = old ? old->st_ino : 0,
        .old_time = old && !S_ISDIR(old->st_mode) ? old->st_ctim : (struct timespec){0},
    };
    return items[changes->count++].path ? true : fail_memory(comparison->err);
}

static bool look(int dir, const char *name, struct stat *status)
{
    return dir >= 0 && fstatat(dir, name, status, AT_SYMLINK_NOFOLLOW) == 0;
}

static int open_file(int dir, const char *name)
{
    return openat(dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

static bool has_same_content(int upper, int host, const char *name, bool is_link)
{
    char a[16384];
    char b[sizeof a];
    if (is_link) {
        ssize_t length = readlinkat(upper, name, a, sizeof a);
        return length >= 0 && readlinkat(host, name, b, sizeof b) == length &&
               !memcmp(a, b, (size_t)length);
    }
    AUTO_CLOSE int ours = open_file(upper, name);
    AUTO_CLOSE int theirs = open_file(host, name);
    for (;;) {
        ssize_t length = read(ours, a, sizeof a);
        if (length < 0 || read(theirs, b, sizeof b) != length || memcmp(a, b, (size_t)length) != 0)
            return false;
        if (!length)
            return true;
    }
}

static bool compare_folders(struct comparison *comparison, int upper, int host, bool replaces);

/* `replaces` says that a folder above was made anew, so that nothing of the host's shows through.
 */
static bool descend(struct comparison *comparison, int upper, int host, const char *name,
                    bool replaces)
{
    const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    AUTO_CLOSE int ours = upper < 0 ? -1 : openat(upper, name, flags);
    AUTO_CLOSE int theirs = host < 0 ? -1 : openat(host, name, flags);
    if ((upper >= 0 && ours < 0) || (host >= 0 && theirs < 0))
        return fail_errno(comparison->err, "cannot read %s", comparison->path);
    replaces |= ours < 0 || system_is_opaque_folder(ours);
    return compare_folders(comparison, ours, theirs, replaces);
}

static bool compare_entry(struct comparison *comparison, int upper, int host, const char *name,
                          bool replaces)
{
    struct stat new = {0};
    struct stat old = {0};
    /* A deletion is kept as a device, and sockets and FIFOs mean nothing once the run is over. */
    bool has_new = look(upper, name, &new) &&
                   (S_ISDIR(new.st_mode) || S_ISREG(new.st_mode) || S_ISLNK(new.st_mode));
    bool has_old = look(host, name, &old);
    if (has_old && (!has_new || S_ISDIR(old.st_mode) != S_ISDIR(new.st_mode))) {
        if ((S_ISDIR(old.st_mode) && !descend(comparison, -1, host, name, true)) ||
            !note(comparison, &old, 0))
            return false;
        has_old = false;
    }
    if (!has_new)
        return true;
    /* Setuid bits are never applied, and a folder has to stay writable to be filled. */
    if (S_ISDIR(new.st_mode) && (new.st_mode &S_IRWXU) != S_IRWXU &&
        fchmodat(upper, name, (new.st_mode &ALLPERMS) | S_IRWXU, 0) < 0)
        return fail_errno(comparison->err, "cannot read %s", comparison->path);
    mode_t ignored = S_ISUID | S_ISGID | S_ISVTX | (S_ISDIR(new.st_mode) ? S_IRWXU : 0);
    bool same = has_old && !((old.st_mode ^ new.st_mode) & ~ignored) &&
                (S_ISDIR(new.st_mode) || has_same_content(upper, host, name, S_ISLNK(new.st_mode)));
    return (same || note(comparison, has_old ? &old : NULL, new.st_mode)) &&
           (!S_ISDIR(new.st_mode) ||
            descend(comparison, upper, has_old ? host : -1, name, replaces));
}

static bool add_names(struct strings *names, int dir)
{
    AUTO_FOLDER DIR *folder = dir < 0 ? NULL : folder_open(dir, ".");
    for (struct folder_entry entry; folder_next(folder, &entry);)
        if (!strings_add(names, entry.name))
            return false;
    return dir < 0 || folder;
}

static bool compare_folders(struct comparison *comparison, int upper, int host, bool replaces)
{
    AUTO_STRINGS struct strings names = {0};
    if (!add_names(&names, upper) || (replaces && !add_names(&names, host)))
        return fail_errno(comparison->err, "cannot read %s", comparison->path);
    strings_sort(&names);
    size_t length = strlen(comparison->path);
    for (size_t i = 0; i < names.count; i++, comparison->path[length] = '\0') {
        if ((i && !strcmp(names.items[i], names.items[i - 1])) ||
            !strcmp(names.items[i], temporary_name))
            continue;
        if (!path_append(comparison->path, names.items[i]))
            return fail_errno(comparison->err, "cannot read %s", comparison->path);
        if (!compare_entry(comparison, upper, host, names.items[i], replaces))
            return false;
    }
    return true;
}

bool changes_read(struct changes *changes, const struct layer *layer, const char *workspace,
                  struct error *err)
{
    *changes = (struct changes){.upper = -1, .workspace = -1};
    char upper[PATH_MAX];
    if (!layer_holds_changes(layer))
        return true;
    if (!path_join(upper, layer->path, "upper") ||
        (changes->upper = open(upper, O_PATH | O_CLOEXEC)) < 0 ||
        (changes->workspace = open(workspace, O_PATH | O_CLOEXEC)) < 0)
        return fail_errno(err, "cannot read the overlay in %s", layer->path);
    struct comparison comparison = {changes, ".", err};
    return compare_folders(&comparison, changes->upper, changes->workspace, false);
}

int changes_open(int side, const char *path)
{
    AUTO_CLOSE int dir = folder_open_parent(side, path);
    return dir < 0 ? -1 : open_file(dir, path_basename(path));
}

static bool copy_file(int upper, const char *path, int dir, mode_t mode)
{
    AUTO_CLOSE int from = changes_open(upper, path);
    AUTO_CLOSE int to =
        from < 0 ? -1 : openat(dir, temporary_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    char bytes[65536];
    ssize_t length = -1;
    while (to >= 0 && (length = read(from, bytes, sizeof bytes)) > 0)
        if (!fd_write_all(to, bytes, (size_t)length))
            return false;
    return length == 0 && fchmod(to, mode & ACCESSPERMS) == 0 && fsync(to) == 0;
}

static bool copy_link(int upper, const char *path, int dir)
{
    char target[PATH_MAX] = "";
    AUTO_CLOSE int from = folder_open_parent(upper, path);
    return from >= 0 && readlinkat(from, path_basename(path), target, sizeof target - 1) > 0 &&
           symlinkat(target, dir, temporary_name) == 0;
}

static bool make_change(const struct changes *changes, const struct change *change, int dir)
{
    const char *name = path_basename(change->path);
    if (change->kind == CHANGE_DELETED)
        return unlinkat(dir, name, S_ISDIR(change->old_mode) ? AT_REMOVEDIR : 0) == 0;
    if (S_ISDIR(change->new_mode)) {
        if (change->kind == CHANGE_ADDED && mkdirat(dir, name, S_IRWXU) < 0)
            return false;
        AUTO_FOLDER DIR *folder = folder_open(dir, name);
        return folder && fchmod(dirfd(folder), (change->new_mode & ACCESSPERMS) | S_IRWXU) == 0;
    }
    errno = EEXIST; /* the file that was to go first has been refused */
    if (change->kind == CHANGE_ADDED && look(dir, name, &(struct stat){0}))
        return false;
    unlinkat(dir, temporary_name, 0);
    return (S_ISLNK(change->new_mode)
                ? copy_link(changes->upper, change->path, dir)
                : copy_file(changes->upper, change->path, dir, change->new_mode)) &&
           renameat(dir, temporary_name, dir, name) == 0;
}

bool changes_apply(const struct changes *changes, const struct change *change, struct error *err)
{
    AUTO_CLOSE int dir = folder_open_parent(changes->workspace, change->path);
    if (dir >= 0 && make_change(changes, change, dir))
        return true;
    error_set_errno(err, "cannot apply it");
    unlinkat(dir, temporary_name, 0);
    return false;
}

void changes_clear(struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++)
        free(changes->items[i].path);
    free(changes->items);
    fd_close(&changes->upper);
    fd_close(&changes->workspace);
    *changes = (struct changes){.upper = -1, .workspace = -1};
}
