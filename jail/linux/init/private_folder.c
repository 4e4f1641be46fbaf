#include "jail/linux/init/private_folder.h"

#include "base/fd.h"
#include "base/path.h"
#include "jail/linux/init/mount_api.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int private_folder_mount(const struct view_entry *home)
{
    AUTO_CLOSE int layer = open(home->content.data, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return layer < 0 || (mkdirat(layer, "private", 0700) < 0 && errno != EEXIST)
               ? -1
               : mount_clone_path(layer, "private", MOUNT_WRITABLE);
}

/* An empty file or folder is a mount point of an earlier run. What has content is the jail's. */
static void put_aside(int folder, const char *name, const struct stat *status)
{
    bool is_folder = S_ISDIR(status->st_mode);
    if ((is_folder || S_ISLNK(status->st_mode) || !status->st_size) &&
        unlinkat(folder, name, is_folder ? AT_REMOVEDIR : 0) == 0)
        return;
    char other[NAME_MAX + 1];
    for (unsigned number = 1; text_format(other, sizeof other, "%s.old%u", name, number); number++)
        if (fstatat(folder, other, &(struct stat){0}, AT_SYMLINK_NOFOLLOW) < 0) {
            renameat(folder, name, folder, other);
            return;
        }
}

static bool fits(int folder, const char *name, mode_t mode, const struct view_entry *entry)
{
    char target[PATH_MAX];
    struct stat users;
    if (entry->kind == VIEW_LINK)
        return readlinkat(folder, name, target, sizeof target) == (ssize_t)entry->content.length &&
               !memcmp(target, entry->content.data, entry->content.length);
    if (entry->kind == VIEW_FILE || entry->kind == VIEW_SEED)
        return S_ISREG(mode);
    const char *source =
        entry->kind == VIEW_WRITE && entry->content.length ? entry->content.data : entry->path;
    return !S_ISLNK(mode) && (!view_shows_host(entry) || stat(source, &users) < 0 ||
                              S_ISDIR(users.st_mode) == S_ISDIR(mode));
}

static void clear_way(int mount, const char *path, const struct view_entry *entry)
{
    AUTO_CLOSE int at = mount_open(mount, ".");
    struct span word;
    for (struct span rest = span_of(path); at >= 0 && span_next_word(&rest, "/", &word);) {
        char name[NAME_MAX + 1];
        text_format(name, sizeof name, "%.*s", (int)word.length, word.data);
        AUTO_CLOSE int folder = fd_take(&at);
        struct stat status;
        if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            return;
        if (rest.length ? !S_ISDIR(status.st_mode) : !fits(folder, name, status.st_mode, entry))
            put_aside(folder, name, &status);
        else if (!rest.length && entry->kind == VIEW_SEED)
            unlinkat(folder, name, 0);
        else
            at = mount_open(folder, name);
    }
}

/* The mount point of one of these would go on hiding another file, once the user has removed it. */
static void remove_stale(int mount, const char *home)
{
    static const char *const files[][2] = {
        {".", ".bash_profile"}, {".", ".bash_login"}, {".", ".tcshrc"}, {".cargo", "config"}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char users[PATH_MAX];
        struct stat status;
        AUTO_CLOSE int folder = mount_open(mount, files[i][0]);
        if (folder >= 0 && fstatat(folder, files[i][1], &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            !status.st_size && path_join(users, home, files[i][0]) &&
            path_append(users, files[i][1]) && stat(users, &status) < 0)
            unlinkat(folder, files[i][1], 0);
    }
}

void private_folder_tidy(int mount, const struct view *view, const char *home)
{
    remove_stale(mount, home);
    for (size_t i = 0; i < view->count; i++) {
        const struct view_entry *entry = view->entries[i];
        if (!entry->is_private_home && path_is_within(entry->path, home))
            clear_way(mount, path_relative_to(entry->path, home), entry);
    }
}

bool private_folder_holds(int mount, int folder)
{
    struct statx ours;
    struct statx theirs;
    return mount >= 0 && statx(mount, "", AT_EMPTY_PATH, STATX_MNT_ID, &ours) == 0 &&
           statx(folder, "", AT_EMPTY_PATH, STATX_MNT_ID, &theirs) == 0 &&
           ours.stx_mask & theirs.stx_mask & STATX_MNT_ID && ours.stx_mnt_id == theirs.stx_mnt_id;
}
