#include "jail/linux/init/private_folder.h"

#include "base/fd.h"
#include "base/path.h"
#include "jail/linux/init/mount_api.h"

#include <errno.h>
#include <fcntl.h>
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
static void remove_for_link(int folder, const char *name, struct span target)
{
    char old[PATH_MAX];
    struct stat status;
    ssize_t length = readlinkat(folder, name, old, sizeof old);
    if (length >= 0 ? (size_t)length == target.length && !memcmp(old, target.data, target.length)
                    : fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return;
    bool is_folder = length < 0 && S_ISDIR(status.st_mode);
    if (length >= 0 || is_folder || !status.st_size)
        unlinkat(folder, name, is_folder ? AT_REMOVEDIR : 0);
}

static void clear_way(int mount, const char *path, const struct view_entry *entry)
{
    AUTO_CLOSE int at = mount_open(mount, ".");
    struct span word;
    for (struct span rest = span_of(path); at >= 0 && span_next_word(&rest, "/", &word);) {
        char name[NAME_MAX + 1];
        text_format(name, sizeof name, "%.*s", (int)word.length, word.data);
        AUTO_CLOSE int folder = fd_take(&at);
        if (!rest.length && entry->kind == VIEW_LINK)
            remove_for_link(folder, name, entry->content);
        else if ((!rest.length && entry->kind == VIEW_SEED) ||
                 readlinkat(folder, name, &(char){0}, 1) >= 0)
            unlinkat(folder, name, 0);
        else
            at = mount_open(folder, name);
    }
}

void private_folder_tidy(int mount, const struct view *view, const char *home)
{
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
