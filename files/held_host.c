#include "files/held_host.h"

#include "base/fd.h"
#include "base/folder.h"

#include <errno.h>

static bool is_empty_folder(int dir, const char *name)
{
    AUTO_FOLDER DIR *folder = folder_open(dir, name);
    return folder && !folder_next(folder, &(struct folder_entry){0});
}

enum held_host held_host_look(const struct held_copy *copy)
{
    struct stat status;
    if (copy->host < 0)
        return HOST_ABSENT;
    if (fstatat(copy->host, copy->name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT ? HOST_ABSENT : HOST_PRESENT;
    bool is_placeholder =
        S_ISLNK(status.st_mode)
            ? held_store_is_placeholder(copy->store->project_folder, copy->root)
            : held_copy_has(copy, HELD_PLACEHOLDER) && is_empty_folder(copy->host, copy->name);
    return is_placeholder ? HOST_PLACEHOLDER : HOST_PRESENT;
}

bool held_host_has_placeholder(const char *project_folder, const char *path)
{
    struct held_store store;
    if (!held_store_open(&store, project_folder, &(struct error){0}) || store.folder < 0)
        return false;
    AUTO_HELD_COPY struct held_copy copy;
    bool is_own =
        held_copy_open(&copy, &store, path, false) && held_host_look(&copy) != HOST_PRESENT;
    held_store_close(&store);
    return is_own;
}

bool held_host_read(const struct held_copy *copy, struct snapshot *host)
{
    return held_host_look(copy) == HOST_PRESENT ? snapshot_read(host, copy->host, copy->name)
                                                : snapshot_read(host, copy->folder, HELD_OUTSIDE);
}

uint64_t held_host_stamp(const struct held_copy *copy)
{
    uint64_t in_place = copy->host < 0 ? 2 : snapshot_stamp(copy->host, copy->name);
    uint64_t outside = snapshot_stamp(copy->folder, HELD_OUTSIDE);
    return in_place && outside ? 31 * in_place + outside : 0;
}

bool held_host_add_placeholder(const struct held_copy *copy, bool is_folder)
{
    char target[PATH_MAX];
    errno = ENOENT;
    if (copy->host < 0)
        return false;
    return is_folder
               ? held_copy_mark(copy, HELD_PLACEHOLDER, true) &&
                     mkdirat(copy->host, copy->name, ACCESSPERMS) == 0
               : held_store_placeholder_target(copy->store->project_folder, copy->root, target) &&
                     symlinkat(target, copy->host, copy->name) == 0;
}

bool held_host_remove_placeholder(const struct held_copy *copy)
{
    return (held_host_look(copy) != HOST_PLACEHOLDER || unlinkat(copy->host, copy->name, 0) == 0 ||
            unlinkat(copy->host, copy->name, AT_REMOVEDIR) == 0) &&
           held_copy_mark(copy, HELD_PLACEHOLDER, false);
}

/* It is read again after the wait for the disk, in case the user has saved it meanwhile. */
bool held_host_take_away(const struct held_copy *copy, const struct snapshot_item *file)
{
    AUTO_SNAPSHOT struct snapshot now = {0};
    if (!snapshot_write(copy->folder, HELD_OUTSIDE, file, SNAPSHOT_DURABLE) ||
        !snapshot_read(&now, copy->host, copy->name))
        return false;
    errno = EBUSY;
    return snapshot_same(snapshot_file(&now, ""), file) && unlinkat(copy->host, copy->name, 0) == 0;
}

/* Once the host has a file of its own again, held_sync deals with `outside`. */
bool held_host_restore(const struct held_copy *copy)
{
    AUTO_SNAPSHOT struct snapshot outside = {0};
    if (!held_host_remove_placeholder(copy) || !snapshot_read(&outside, copy->folder, HELD_OUTSIDE))
        return false;
    if (!outside.count || held_host_look(copy) == HOST_PRESENT)
        return true;
    errno = ENOENT;
    return copy->host >= 0 &&
           snapshot_write(copy->host, copy->name, outside.items, SNAPSHOT_DURABLE) &&
           held_copy_mark(copy, HELD_OUTSIDE, false);
}
