#include "jail/linux/init/nested_root.h"

#include "base/fd.h"
#include "jail/linux/init/mount_api.h"

#include <sys/mount.h>

bool nested_root_enter(const char *directory, struct error *err)
{
    AUTO_CLOSE int root = mount_open(AT_FDCWD, "/");
    AUTO_CLOSE int copy = root < 0 ? -1 : mount_copy_tree(root);
    return (mount_attach(copy, root) && fchdir(copy) == 0 && chroot(".") == 0 &&
            mount(NULL, "/", NULL, MS_REC | MS_SHARED, NULL) == 0 && chdir(directory) == 0) ||
           fail_errno(err, "cannot prepare the jail's mounts for --allow-namespaces");
}
