#include "files/apply/changes.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/folder.h"
#include "base/list.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct comparison {
    struct changes *changes;
    char path[PATH_MAX]; /* starts with "./" */
    struct error *err;
};

/* One folder on both sides; -1 where a side lacks it. */
struct folders {
    int upper, host;
    ino_t host_inode;
    bool covers; /* nothing of the host's shows through */
};

static const struct stat nothing;

static bool note(struct comparison *comparison, const struct folders *folders,
                 const struct stat *old, const struct stat *new, bool is_same)
{
    struct changes *changes = comparison->changes;
    struct change **list = is_same ? &changes->same : &changes->items;
    size_t *count = is_same ? &changes->same_count : &changes->count;
    struct change *items = array_grow(*list, *count, sizeof *items);
    if (!items)
        return fail_memory(comparison->err);
    *list = items;
    const struct stat *old_file = S_ISDIR(old->st_mode) ? &nothing : old;
    items[*count] = (struct change){
        .kind = !new->st_mode  ? CHANGE_DELETED
                : old->st_mode ? CHANGE_MODIFIED
                               : CHANGE_ADDED,
        .path = strdup(comparison->path + 2),
        .old_mode = old->st_mode,
        .new_mode = new->st_mode,
        .old_inode = old->st_ino,
        .old_folder_inode = folders->host_inode,
        .old_size = old_file->st_size,
        .old_changed = old_file->st_ctim,
        .old_modified = old_file->st_mtim,
        .new_modified = new->st_mtim,
        .has_other_names = old_file->st_nlink > 1,
        .is_covered = folders->covers,
        .is_newer = time_is_before(old->st_ctim, new->st_ctim),
    };
    return items[(*count)++].path ? true : fail_memory(comparison->err);
}

/* An absent name has the mode 0. Any other failure must not pass for a deletion. */
static bool look(int dir, const char *name, struct stat *status)
{
    *status = nothing;
    return dir < 0 || fstatat(dir, name, status, AT_SYMLINK_NOFOLLOW) == 0 || errno == ENOENT;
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

/* Setuid bits are never applied to a file, and a folder has to stay writable to be filled. */
bool changes_same_mode(mode_t a, mode_t b)
{
    mode_t ignored = S_ISUID | (S_ISDIR(a) ? S_IRWXU : S_ISGID | S_ISVTX);
    return !((a ^ b) & ~ignored);
}

static bool compare_folders(struct comparison *comparison, const struct folders *folders);

static bool descend(struct comparison *comparison, const struct folders *parents, const char *name,
                    const struct stat *old, const struct stat *new)
{
    const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    if (new->st_mode && (new->st_mode &S_IRWXU) != S_IRWXU &&
        fchmodat(parents->upper, name, (new->st_mode &ALLPERMS) | S_IRWXU, 0) < 0)
        return fail_errno(comparison->err, "cannot read %s", comparison->path);
    AUTO_CLOSE int ours = new->st_mode ? openat(parents->upper, name, flags) : -1;
    AUTO_CLOSE int theirs = old->st_mode ? openat(parents->host, name, flags) : -1;
    if ((new->st_mode &&ours < 0) || (old->st_mode && theirs < 0))
        return fail_errno(comparison->err, "cannot read %s", comparison->path);
    bool covers = parents->covers || ours < 0 || system_is_opaque_folder(ours);
    return compare_folders(comparison, &(struct folders){ours, theirs, old->st_ino, covers});
}

static bool is_same(const struct folders *folders, const char *name, const struct stat *old,
                    const struct stat *new)
{
    return changes_same_mode(old->st_mode, new->st_mode) &&
           (S_ISDIR(new->st_mode) ||
            (old->st_size == new->st_size &&has_same_content(folders->upper, folders->host, name,
                                                             S_ISLNK(new->st_mode))));
}

static bool compare_entry(struct comparison *comparison, const struct folders *folders,
                          const char *name)
{
    struct stat new;
    struct stat old;
    if (!look(folders->upper, name, &new) || !look(folders->host, name, &old))
        return fail_errno(comparison->err, "cannot read %s", comparison->path);
    /* A deletion is kept as a device, and sockets and FIFOs mean nothing once the run is over. */
    if (S_ISCHR(new.st_mode) && !old.st_mode)
        return note(comparison, folders, &nothing, &nothing, true);
    bool has_new = S_ISDIR(new.st_mode) || S_ISREG(new.st_mode) || S_ISLNK(new.st_mode);
    if (old.st_mode && (!has_new || S_ISDIR(old.st_mode) != S_ISDIR(new.st_mode))) {
        if ((S_ISDIR(old.st_mode) && !descend(comparison, folders, name, &old, &nothing)) ||
            !note(comparison, folders, &old, &nothing, false))
            return false;
        old = nothing;
    }
    return !has_new || (note(comparison, folders, &old, &new, is_same(folders, name, &old, &new)) &&
                        (!S_ISDIR(new.st_mode) || descend(comparison, folders, name, &old, &new)));
}

static bool add_names(struct strings *names, int dir)
{
    AUTO_FOLDER DIR *folder = dir < 0 ? NULL : folder_open(dir, ".");
    for (struct folder_entry entry; folder_next(folder, &entry);)
        if (!strings_add(names, entry.name))
            return false;
    return dir < 0 || (folder && !errno);
}

static bool compare_folders(struct comparison *comparison, const struct folders *folders)
{
    AUTO_STRINGS struct strings names = {0};
    if (!add_names(&names, folders->upper) ||
        (folders->covers && !add_names(&names, folders->host)))
        return fail_errno(comparison->err, "cannot read %s", comparison->path);
    strings_sort(&names);
    size_t length = strlen(comparison->path);
    for (size_t i = 0; i < names.count; i++, comparison->path[length] = '\0') {
        if ((i && !strcmp(names.items[i], names.items[i - 1])) ||
            !strcmp(names.items[i], CHANGES_STAGING_NAME))
            continue;
        if (!path_append(comparison->path, names.items[i]))
            return fail_errno(comparison->err, "cannot read %s", comparison->path);
        if (!compare_entry(comparison, folders, names.items[i]))
            return false;
    }
    return true;
}

bool changes_read(struct changes *changes, const struct layer *layer, const char *workspace,
                  struct error *err)
{
    *changes = (struct changes){.upper = -1, .workspace = -1};
    char upper[PATH_MAX];
    struct stat host;
    if (!layer_holds_changes(layer))
        return true;
    if (!path_join(upper, layer->path, "upper") ||
        (changes->upper = open(upper, O_PATH | O_CLOEXEC)) < 0 ||
        (changes->workspace = open(workspace, O_PATH | O_CLOEXEC)) < 0 ||
        fstat(changes->workspace, &host) < 0)
        return fail_errno(err, "cannot read the overlay in %s", layer->path);
    struct comparison comparison = {changes, ".", err};
    return compare_folders(
        &comparison, &(struct folders){changes->upper, changes->workspace, host.st_ino, false});
}

int changes_open(int side, const char *path)
{
    AUTO_CLOSE int dir = folder_open_parent(side, path);
    return dir < 0 ? -1 : open_file(dir, path_basename(path));
}

bool changes_read_file(int side, const char *path, struct buffer *content)
{
    AUTO_CLOSE int fd = changes_open(side, path);
    return fd >= 0 && fd_read_all(fd, content);
}

bool changes_stat(int side, const char *path, struct stat *status)
{
    AUTO_CLOSE int dir = folder_open_parent(side, path);
    return dir >= 0 && checked_lstat_at(dir, path_basename(path), status) == 0;
}

bool changes_path_is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return !strncmp(path, folder, length) && (path[length] == '/' || !path[length]);
}

bool changes_is_folder(int side, struct span path)
{
    char text[PATH_MAX];
    struct stat status;
    return text_format(text, sizeof text, "%.*s", (int)path.length, path.data) &&
           changes_stat(side, text, &status) && S_ISDIR(status.st_mode);
}

static void free_list(struct change *items, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(items[i].path);
        free(items[i].refusal);
    }
    free(items);
}

void changes_clear(struct changes *changes)
{
    free_list(changes->items, changes->count);
    free_list(changes->same, changes->same_count);
    fd_close(&changes->upper);
    fd_close(&changes->workspace);
    *changes = (struct changes){.upper = -1, .workspace = -1};
}
