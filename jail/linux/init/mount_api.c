#include "jail/linux/init/mount_api.h"

#include "base/fd.h"

#include <errno.h>
#include <linux/mount.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

static unsigned attributes_for(unsigned flags)
{
    return MOUNT_ATTR_NOSUID | (flags & MOUNT_READ_ONLY ? MOUNT_ATTR_RDONLY : 0U) |
           (flags & MOUNT_WITH_DEVICES ? 0U : MOUNT_ATTR_NODEV);
}

static bool set_attributes(int mount, unsigned attributes, unsigned how)
{
    /* A copy of a shared mount would be its peer, and get whatever is mounted on that. */
    struct mount_attr change = {.attr_set = attributes, .propagation = MS_PRIVATE};
    return syscall(SYS_mount_setattr, mount, "", AT_EMPTY_PATH | how, &change, sizeof change) == 0;
}

int mount_open(int dir, const char *path)
{
    struct open_how how = {
        .flags = O_PATH | O_NOFOLLOW | O_CLOEXEC,
        .resolve = RESOLVE_NO_SYMLINKS,
    };
    while (dir != AT_FDCWD && *path == '/')
        path++;
    return (int)syscall(SYS_openat2, dir, *path ? path : ".", &how, sizeof how);
}

bool mount_path_is_missing(void)
{
    return errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
}

int mount_copy_tree(int fd)
{
    return (int)syscall(SYS_open_tree, fd, "",
                        OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE);
}

int mount_clone(int fd, unsigned flags)
{
    AUTO_CLOSE int mount = mount_copy_tree(fd);
    return mount >= 0 && set_attributes(mount, attributes_for(flags), AT_RECURSIVE)
               ? fd_take(&mount)
               : -1;
}

int mount_clone_path(int dir, const char *path, unsigned flags)
{
    AUTO_CLOSE int source = mount_open(dir, path);
    return source < 0 ? -1 : mount_clone(source, flags);
}

int mount_clone_alone(int fd)
{
    AUTO_CLOSE int mount =
        (int)syscall(SYS_open_tree, fd, "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH);
    return mount >= 0 && set_attributes(mount, 0, 0) ? fd_take(&mount) : -1;
}

int mount_open_context(int fd)
{
    return (int)syscall(SYS_fspick, fd, "", FSPICK_CLOEXEC | FSPICK_EMPTY_PATH);
}

/* A remount that changes no option. */
bool mount_forget_names(int context)
{
    return syscall(SYS_fsconfig, context, FSCONFIG_CMD_RECONFIGURE, NULL, NULL, 0) == 0;
}

int mount_new(const char *type, const char *const *options, unsigned flags)
{
    AUTO_CLOSE int context = (int)syscall(SYS_fsopen, type, FSOPEN_CLOEXEC);
    if (context < 0)
        return -1;
    for (; options && *options; options += 2) {
        bool is_flag = !*options[1];
        if (syscall(SYS_fsconfig, context, is_flag ? FSCONFIG_SET_FLAG : FSCONFIG_SET_STRING,
                    options[0], is_flag ? NULL : options[1], 0) < 0)
            return -1;
    }
    if (syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
        return -1;
    return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, attributes_for(flags));
}

bool mount_attach(int mount, int target)
{
    return mount >= 0 && target >= 0 &&
           syscall(SYS_move_mount, mount, "", target, "",
                   MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0;
}

static bool change_attributes(int mount, struct mount_attr change, unsigned how)
{
    return syscall(SYS_mount_setattr, mount, "", AT_EMPTY_PATH | how, &change, sizeof change) == 0;
}

int mount_follow_read_only(int fd)
{
    struct mount_attr change = {.attr_set = MOUNT_ATTR_RDONLY, .propagation = MS_SLAVE};
    AUTO_CLOSE int mount = mount_copy_tree(fd);
    return mount >= 0 && change_attributes(mount, change, AT_RECURSIVE) ? fd_take(&mount) : -1;
}

bool mount_seal_tree(int mount)
{
    return change_attributes(mount, (struct mount_attr){.attr_set = MOUNT_ATTR_RDONLY},
                             AT_RECURSIVE);
}

bool mount_make_writable(int mount)
{
    return change_attributes(mount, (struct mount_attr){.attr_clr = MOUNT_ATTR_RDONLY}, 0);
}

bool mount_seal(int mount)
{
    return set_attributes(mount, MOUNT_ATTR_RDONLY, 0);
}
