#include "jail/container/init/checks.h"

#include "base/fd.h"
#include "jail/linux/init/confine.h"
#include "jail/linux/notify/mount_table.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>

bool container_check_isolation(struct error *err)
{
    struct ifaddrs *all;
    if (!confine_has_no_capabilities())
        return fail(err, "the engine has left the container with capabilities");
    if (getifaddrs(&all) < 0)
        return fail_errno(err, "cannot list the container's network devices");
    const struct ifaddrs *device = all;
    while (device && (device->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP)
        device = device->ifa_next;
    if (device)
        error_set(err, "the engine has given the container a network (%s)", device->ifa_name);
    bool is_isolated = !device;
    freeifaddrs(all);
    return is_isolated;
}

static bool is_writable(int fd)
{
    struct statvfs status;
    return fstatvfs(fd, &status) < 0 || !(status.f_flag & ST_RDONLY);
}

static bool check_mount(const struct container_mount *mount, struct error *err)
{
    const struct mount_facts *facts = &mount->facts;
    struct statx found;
    AUTO_CLOSE int fd =
        open(mount->target, O_PATH | O_CLOEXEC | (facts->is_in_image ? 0 : O_NOFOLLOW));
    if (fd < 0 || statx(fd, "", AT_EMPTY_PATH, STATX_INO, &found) < 0)
        return fail_errno(err, "the engine has not mounted %s", mount->target);
    if (!(found.stx_attributes & STATX_ATTR_MOUNT_ROOT) || found.stx_ino != facts->inode ||
        makedev(found.stx_dev_major, found.stx_dev_minor) != facts->device)
        return fail(err,
                    "the container's %s is not the file that was planned; if it was just being"
                    " saved, try again",
                    mount->target);
    return !facts->is_read_only || !is_writable(fd) ||
           fail(err, "the engine has left %s writable", mount->target);
}

/* Most engines make only the top of a tree read-only. */
static bool check_mounts_below(const struct view *view, struct error *err)
{
    AUTO_BUFFER struct buffer table = {.limit = 64 << 20};
    struct mount_row row;
    if (!file_read(AT_FDCWD, "/proc/self/mountinfo", &table))
        return fail_errno(err, "cannot list the container's mounts");
    for (struct span rest = buffer_span(&table); mount_table_next(&rest, &row);) {
        const struct view_entry *holder = view_at(view, row.point);
        AUTO_CLOSE int fd =
            holder && holder->kind == VIEW_READ ? open(row.point, O_PATH | O_CLOEXEC) : -1;
        if (fd >= 0 && is_writable(fd)) {
            error_set(err, "the engine has left %s writable, a mount below %s", row.point,
                      holder->path);
            return fail_advising(err, "Give that a --read or --hide of its own.");
        }
    }
    return true;
}

bool container_check_mounts(const struct container_setup *setup, const struct view *view,
                            struct error *err)
{
    for (size_t i = 0; i < setup->mount_count; i++)
        if (!check_mount(&setup->mounts[i], err))
            return false;
    return check_mounts_below(view, err);
}
