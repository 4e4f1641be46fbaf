#include "files/layer/removable.h"

#include "base/folder.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
    DEEPEST = 512, /* each level takes a descriptor */
    LINKS_WITHOUT_SUBFOLDERS = 2,
};

static void visit(int parent, const char *name, unsigned depth)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISDIR(status.st_mode))
        return;
    if ((status.st_mode & S_IRWXU) != S_IRWXU &&
        fchmodat(parent, name, (status.st_mode & ALLPERMS) | S_IRWXU, AT_SYMLINK_NOFOLLOW) < 0)
        return;
    /* Most of a cache's files are in such folders, which then need not be listed. */
    if (status.st_nlink == LINKS_WITHOUT_SUBFOLDERS || depth == DEEPEST)
        return;
    AUTO_FOLDER DIR *folder = folder_open(parent, name);
    for (struct folder_entry entry; folder_next(folder, &entry);)
        if (entry.type == DT_DIR)
            visit(dirfd(folder), entry.name, depth + 1);
}

void removable_make(int parent, const char *name)
{
    visit(parent, name, 0);
}
