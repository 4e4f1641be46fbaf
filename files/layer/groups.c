#include "files/layer/groups.h"

#include "base/fd.h"
#include "base/folder.h"

enum {
    DEEPEST = 128 /* each level takes two descriptors */
};

static bool is_unmapped_folder(int lower, struct folder_entry entry, struct stat *status)
{
    return entry.type == DT_DIR && fstatat(lower, entry.name, status, AT_SYMLINK_NOFOLLOW) == 0 &&
           layer_is_unmapped(status);
}

/* NULL also where the jail has put something else in the place of the host's folder. */
static DIR *open_merged(int upper, const char *name)
{
    DIR *folder = folder_open(upper, name);
    if (folder && system_is_opaque_folder(dirfd(folder)))
        folder_close(&folder);
    return folder;
}

static void add(DIR *lower, int upper, unsigned depth)
{
    for (struct folder_entry entry; depth < DEEPEST && folder_next(lower, &entry);) {
        struct stat status;
        if (!is_unmapped_folder(dirfd(lower), entry, &status) ||
            !layer_may_write(dirfd(lower), entry.name, &status))
            continue;
        bool is_new = mkdirat(upper, entry.name, 0700) == 0;
        AUTO_FOLDER DIR *made = open_merged(upper, entry.name);
        if (!made)
            continue;
        AUTO_FOLDER DIR *inner = folder_open(dirfd(lower), entry.name);
        add(inner, dirfd(made), depth + 1);
        if (is_new) {
            fchmod(dirfd(made), status.st_mode & ALLPERMS);
            futimens(dirfd(made), (struct timespec[]){status.st_atim, status.st_mtim});
        }
    }
}

static void remove_unused(int lower, DIR *upper, unsigned depth)
{
    for (struct folder_entry entry; depth < DEEPEST && folder_next(upper, &entry);) {
        struct stat hosts;
        struct stat ours;
        if (!is_unmapped_folder(lower, entry, &hosts))
            continue;
        AUTO_FOLDER DIR *made = open_merged(dirfd(upper), entry.name);
        AUTO_FOLDER DIR *inner = folder_open(lower, entry.name);
        if (!made || !inner)
            continue;
        remove_unused(dirfd(inner), made, depth + 1);
        if (fstat(dirfd(made), &ours) == 0 && ours.st_mode == hosts.st_mode)
            unlinkat(dirfd(upper), entry.name, AT_REMOVEDIR);
    }
}

static DIR *open_upper(const struct layer *layer)
{
    char path[PATH_MAX];
    return path_join(path, layer->path, "upper") ? folder_open(AT_FDCWD, path) : NULL;
}

void layer_groups_add_folders(const struct layer *layer, const char *lower)
{
    AUTO_FOLDER DIR *hosts = folder_open(AT_FDCWD, lower);
    AUTO_FOLDER DIR *ours = open_upper(layer);
    if (ours)
        add(hosts, dirfd(ours), 0);
}

void layer_groups_remove_unused(const struct layer *layer, const char *lower)
{
    AUTO_FOLDER DIR *hosts = folder_open(AT_FDCWD, lower);
    AUTO_FOLDER DIR *ours = open_upper(layer);
    if (hosts)
        remove_unused(dirfd(hosts), ours, 0);
}
