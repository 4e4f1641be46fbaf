#include "files/layer/mark.h"

#include "base/path.h"

#include <errno.h>
#include <fcntl.h>

off_t layer_mark_of_folder(const struct stat *folder)
{
    return 1 + (off_t)(((uint64_t)folder->st_dev << 32 ^ folder->st_ino) & UINT64_MAX >> 4);
}

int layer_mark_open(const char *layer)
{
    char path[PATH_MAX];
    return path_join(path, layer, "mounted") ? open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600)
                                             : -1;
}

bool layer_mark_set(int file, struct layer_mark mark)
{
    struct flock range = {.l_type = F_RDLCK, .l_start = mark.top, .l_len = mark.beneath};
    return fcntl(file, F_SETLK, &range) == 0;
}

bool layer_mark_find(int file, struct layer_mark *mark)
{
    struct flock range = {.l_type = F_WRLCK};
    if (fcntl(file, F_GETLK, &range) < 0)
        return false;
    *mark = (struct layer_mark){range.l_pid, range.l_start, range.l_len};
    errno = ESRCH;
    return range.l_type != F_UNLCK;
}
