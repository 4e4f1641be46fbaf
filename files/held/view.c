#include "files/held/view.h"

#include "base/fd.h"
#include "base/folder.h"
#include "files/held/mount.h"

#include <errno.h>

char *held_view_name_copy(const char *root, char *source)
{
    project_name(root, source);
    text_append(source, PATH_MAX, "/" HELD_JAIL);
    return source;
}

static bool is_source(const struct held_view *view, const char *source, const struct stat *status)
{
    struct stat own;
    return fstatat(view->store->folder, source, &own, AT_SYMLINK_NOFOLLOW) == 0 &&
           own.st_dev == status->st_dev && own.st_ino == status->st_ino;
}

bool held_view_is_source(const struct held_view *view, const char *source, int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && is_source(view, source, &status);
}

bool held_view_shows(const struct held_view *view, const char *source, const char *target)
{
    struct stat status;
    AUTO_CLOSE int parent = folder_open_parent(view->jail_root, target + 1);
    return parent >= 0 &&
           fstatat(parent, path_basename(target), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           is_source(view, source, &status);
}

static bool ask_init(const struct held_view *view, const char *source, const char *target,
                     enum held_order order)
{
    struct held_mount request = {.order = order};
    text_format(request.source, sizeof request.source, "%s", source);
    text_format(request.target, sizeof request.target, "%s", target);
    int answer;
    AUTO_CLOSE int none = -1;
    return fd_send_packet(view->mounts, &request, sizeof request, -1) &&
           fd_receive_packet(view->mounts, &answer, sizeof answer, &none) && !(errno = answer);
}

bool held_view_mount(const struct held_view *view, const char *source, const char *target)
{
    return held_view_shows(view, source, target) || ask_init(view, source, target, HELD_MOUNT);
}

bool held_view_mount_beneath(const struct held_view *view, const char *source, const char *target)
{
    return ask_init(view, source, target, HELD_MOUNT_BENEATH);
}

bool held_view_release(const struct held_view *view, const char *target)
{
    return ask_init(view, "", target, HELD_RELEASE);
}
