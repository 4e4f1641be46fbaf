#include "jail/linux/init/held_mounts.h"

#include "base/fd.h"
#include "base/folder.h"
#include "base/path.h"
#include "files/held/mount.h"
#include "jail/linux/init/mount_api.h"

#include <errno.h>
#include <signal.h>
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

static void drop_ended_inner(struct held_mounts *mounts)
{
    for (size_t i = mounts->inner_count; i-- > 0;)
        if (kill(mounts->inner[i].pid, 0) < 0 && errno == ESRCH)
            mounts->inner[i] = mounts->inner[--mounts->inner_count];
}

bool held_mounts_reserve_inner(struct held_mounts *mounts)
{
    drop_ended_inner(mounts);
    struct inner_init *grown = realloc(mounts->inner, (mounts->inner_count + 1) * sizeof *grown);
    mounts->inner = grown ? grown : mounts->inner;
    return grown;
}

void held_mounts_add_inner(struct held_mounts *mounts, pid_t pid, bool may_split)
{
    mounts->inner[mounts->inner_count++] = (struct inner_init){pid, may_split};
}

bool held_mounts_is_placing(const struct held_mounts *mounts)
{
    for (size_t i = 0; i < mounts->beneath_count; i++) {
        AUTO_FOLDER DIR *folder = folder_open(mounts->beneath[i].fd, ".");
        struct statx status;
        for (struct folder_entry entry; folder_next(folder, &entry);)
            if (statx(dirfd(folder), entry.name, AT_SYMLINK_NOFOLLOW, 0, &status) == 0 &&
                status.stx_attributes & STATX_ATTR_MOUNT_ROOT)
                return true;
    }
    return false;
}

/*
 * Inner jails get the mount as it is at first, so that is read-only. One with a mount of its own
 * for a subfolder would not get one that is made in the placing folder, and the guard does without
 * then.
 */
static int mount_copy(struct held_mounts *mounts, const struct held_mount *request)
{
    drop_ended_inner(mounts);
    for (size_t i = 0; request->order == HELD_MOUNT_BENEATH && i < mounts->inner_count; i++)
        if (mounts->inner[i].may_split)
            return EBUSY;
    AUTO_CLOSE int copy = mount_clone_path(mounts->store, request->source,
                                           mounts->inner_count ? MOUNT_READ_ONLY : MOUNT_WRITABLE);
    AUTO_CLOSE int target = copy < 0 ? -1 : open_target(mounts, request);
    return mount_attach(copy, target) && (!mounts->inner_count || mount_make_writable(copy))
               ? 0
               : errno;
}

static int release(const struct view *view, const char *path)
{
    for (size_t i = 0; i < view->count; i++)
        if (!strcmp(view->entries[i]->path, path))
            view->entries[i]->is_protected = false;
    return 0;
}

static int obey(struct held_mounts *mounts, const struct view *view,
                const struct held_mount *request, int copy)
{
    if (request->order == HELD_MAKE_WRITABLE)
        return mount_make_writable(copy) ? 0 : errno;
    return request->order == HELD_RELEASE ? release(view, request->target)
                                          : mount_copy(mounts, request);
}

void held_mounts_answer(struct held_mounts *mounts, const struct view *view)
{
    struct held_mount request;
    AUTO_CLOSE int copy = -1;
    if (!fd_receive_packet(mounts->socket, &request, sizeof request, &copy) ||
        !fd_send_packet(mounts->socket, &(int){obey(mounts, view, &request, copy)}, sizeof(int),
                        -1))
        fd_hang_up(&mounts->socket);
}
