#include "jail/linux/init/held_mounts.h"

#include "base/fd.h"
#include "base/path.h"
#include "files/held/mount.h"
#include "jail/linux/init/mount_api.h"

#include <errno.h>
#include <string.h>

static bool is_placing_folder(const struct view *view, const char *path)
{
    if (!text_ends_with(path, HELD_PLACING_FOLDER))
        return false;
    struct span tree = {path, strlen(path) - strlen(HELD_PLACING_FOLDER)};
    for (size_t i = 0; i < view->count; i++)
        if (view->entries[i]->kind == VIEW_WRITE && span_equals(tree, view->entries[i]->path))
            return true;
    return false;
}

void held_mounts_keep_beneath(struct held_mounts *mounts, const struct view *view,
                              const struct view_entry *entry, int root)
{
    if (!entry->is_protected || mounts->beneath_count == COUNT_OF(mounts->beneath) ||
        !is_placing_folder(view, entry->path))
        return;
    mounts->beneath[mounts->beneath_count].path = entry->path;
    mounts->beneath[mounts->beneath_count++].fd = mount_open(root, entry->path);
}

static int open_target(const struct held_mounts *mounts, const struct held_mount *request)
{
    if (request->order != HELD_MOUNT_BENEATH)
        return mount_open(AT_FDCWD, request->target);
    for (size_t i = 0; i < mounts->beneath_count; i++)
        if (path_is_within(request->target, mounts->beneath[i].path))
            return mount_open(mounts->beneath[i].fd, path_basename(request->target));
    errno = ENOENT;
    return -1;
}

static int mount_copy(const struct held_mounts *mounts, const struct held_mount *request)
{
    AUTO_CLOSE int copy = mount_clone_path(mounts->store, request->source, MOUNT_WRITABLE);
    AUTO_CLOSE int target = copy < 0 ? -1 : open_target(mounts, request);
    return mount_attach(copy, target) ? 0 : errno;
}

static int release(const struct view *view, const char *path)
{
    for (size_t i = 0; i < view->count; i++)
        if (!strcmp(view->entries[i]->path, path))
            view->entries[i]->is_protected = false;
    return 0;
}

void held_mounts_answer(struct held_mounts *mounts, const struct view *view)
{
    struct held_mount request;
    AUTO_CLOSE int unwanted = -1;
    if (!fd_receive_packet(mounts->socket, &request, sizeof request, &unwanted) ||
        !fd_send_packet(mounts->socket,
                        &(int){request.order == HELD_RELEASE ? release(view, request.target)
                                                             : mount_copy(mounts, &request)},
                        sizeof(int), -1))
        fd_close(&mounts->socket);
}
