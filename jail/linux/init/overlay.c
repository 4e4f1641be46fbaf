#include "jail/linux/init/overlay.h"

#include "base/fd.h"
#include "jail/linux/init/mount_api.h"

#include <fcntl.h>

int overlay_new(const struct view_entry *entry)
{
    AUTO_CLOSE int lower = mount_open(AT_FDCWD, entry->path);
    AUTO_CLOSE int layer = open(entry->content.data, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (lower < 0 || layer < 0)
        return -1;
    /* By descriptor, because ':' and ',' in a path would be read as separators. */
    char paths[3][48];
    text_format(paths[0], sizeof paths[0], "/proc/self/fd/%d", lower);
    text_format(paths[1], sizeof paths[1], "/proc/self/fd/%d/upper", layer);
    text_format(paths[2], sizeof paths[2], "/proc/self/fd/%d/work", layer);
    /* Unless volatile, unmounting syncs the whole disk, which caches are not worth. */
    const char *options[] = {"lowerdir",  paths[0],  "upperdir",
                             paths[1],    "workdir", paths[2],
                             "userxattr", "",        entry->is_home ? "volatile" : NULL,
                             "",          NULL};
    return mount_new("overlay", options, MOUNT_WRITABLE);
}
