#include "jail/linux/notify/layer_rename.h"

#include "base/fd.h"
#include "base/folder.h"
#include "base/path.h"

#include <errno.h>
#include <stdio.h>

struct name {
    int folder;
    const char *text;
};

static bool move(struct name from, struct name to, unsigned depth);

static bool rename_to_new(struct name from, struct name to)
{
    return renameat2(from.folder, from.text, to.folder, to.text, RENAME_NOREPLACE) == 0;
}

static void set_mode(struct name name, mode_t mode)
{
    (void)!fchmodat(name.folder, name.text, mode & ALLPERMS, AT_SYMLINK_NOFOLLOW);
}

/* The target exists when a move that failed is being undone. */
static bool move_content(struct name from, struct name to, unsigned depth)
{
    if (depth == LAYER_DEEPEST || (mkdirat(to.folder, to.text, 0700) < 0 && errno != EEXIST))
        return false;
    set_mode(to, S_IRWXU);
    AUTO_FOLDER DIR *source = folder_open(from.folder, from.text);
    AUTO_FOLDER DIR *target = folder_open(to.folder, to.text);
    if (!source || !target || !layer_examine(dirfd(source), "", &(struct stat){0}))
        return false;
    for (struct folder_entry entry; folder_next(source, &entry);)
        if (!move((struct name){dirfd(source), entry.name},
                  (struct name){dirfd(target), entry.name}, depth + 1))
            return false;
    return unlinkat(from.folder, from.text, AT_REMOVEDIR) == 0;
}

static bool move(struct name from, struct name to, unsigned depth)
{
    struct stat status;
    if (!layer_examine(from.folder, from.text, &status))
        return false;
    if (!S_ISDIR(status.st_mode))
        return rename_to_new(from, to);
    set_mode(from, status.st_mode | S_IRWXU);
    bool is_moved = rename_to_new(from, to) ||
                    ((errno == EXDEV || errno == EEXIST) && move_content(from, to, depth));
    if (!is_moved)
        set_mode(from, status.st_mode);
    set_mode(to, status.st_mode);
    utimensat(to.folder, to.text, (struct timespec[]){status.st_atim, status.st_mtim},
              AT_SYMLINK_NOFOLLOW);
    return is_moved;
}

/* The copying, which takes long and can fill the disk, is over before anything moves. */
void layer_make_renamable(const struct layer_access *access, const char *path)
{
    char temporary[LAYER_TEMPORARY_NAME_SIZE];
    layer_temporary_name(temporary);
    if (!layer_copy_up(access, path, true))
        return;
    AUTO_CLOSE int parent = folder_open_parent(access->root, path + 1);
    struct name own = {parent, path_basename(path)};
    struct name aside = {parent, temporary};
    move(own, aside, 0);
    if (!move(aside, own, 0) && faccessat(parent, temporary, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
        notice("the layer could not rename %s; a part of it is now beside it, in %s", path,
               temporary);
}
