#include "files/held/host.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/folder.h"

#include <errno.h>

enum {
    IDENTITY_SIZE = 64
};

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
    if (checked_lstat_at(copy->host, copy->name, &status) < 0)
        return errno == ENOENT ? HOST_ABSENT : HOST_PRESENT;
    bool is_placeholder = S_ISLNK(status.st_mode) ? held_copy_has_placeholder_link(copy)
                                                  : held_copy_has(copy, HELD_PLACEHOLDER) &&
                                                        is_empty_folder(copy->host, copy->name);
    return is_placeholder ? HOST_PLACEHOLDER : HOST_PRESENT;
}

/* Inode numbers are reused. */
static bool identify(int dir, const char *name, char identity[IDENTITY_SIZE])
{
    struct stat status;
    struct timespec birth = {0};
    (void)!system_birth_time(dir, name, &birth);
    return fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           text_format(identity, IDENTITY_SIZE, "%ju %jd.%ld", (uintmax_t)status.st_ino,
                       (intmax_t)birth.tv_sec, birth.tv_nsec);
}

bool held_host_mark_placed(const struct held_copy *copy, int dir, const char *name)
{
    char identity[IDENTITY_SIZE];
    return identify(dir, name, identity) && held_copy_mark(copy, HELD_PLACED, false) &&
           file_create(copy->folder, HELD_PLACED, 0600, span_of(identity));
}

bool held_host_is_placed(const struct held_copy *copy)
{
    char identity[IDENTITY_SIZE];
    AUTO_BUFFER struct buffer mark = {0};
    return file_read(copy->folder, HELD_PLACED, &mark) &&
           identify(copy->host, copy->name, identity) && span_equals(buffer_span(&mark), identity);
}

bool held_host_is_own(const char *project_folder, const char *path, int dir)
{
    struct held_store store;
    if (!held_store_open(&store, project_folder, &(struct error){0}) || store.folder < 0)
        return false;
    AUTO_HELD_COPY struct held_copy copy;
    bool is_open = held_copy_open(&copy, &store, path, false);
    struct held_copy in_dir = copy;
    in_dir.host = dir;
    bool is_own =
        is_open && (held_host_look(&in_dir) != HOST_PRESENT || held_host_is_placed(&in_dir));
    held_store_close(&store);
    return is_own;
}

bool held_host_read(const struct held_copy *copy, struct snapshot *host)
{
    if (copy->host < 0) {
        *host = (struct snapshot){0};
        return true;
    }
    unsigned looks = checked_count();
    return (held_host_look(copy) == HOST_PRESENT
                ? snapshot_read(host, copy->host, copy->name)
                : snapshot_read(host, copy->folder, HELD_OUTSIDE)) &&
           checked_answered_since(looks);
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
    unsigned looks = checked_count();
    bool is_there = held_host_look(copy) == HOST_PLACEHOLDER;
    return checked_answered_since(looks) &&
           (!is_there || unlinkat(copy->host, copy->name, 0) == 0 ||
            unlinkat(copy->host, copy->name, AT_REMOVEDIR) == 0) &&
           held_copy_mark(copy, HELD_PLACEHOLDER, false);
}

bool held_host_drop_spare(const struct held_copy *copy)
{
    char path[PATH_MAX];
    ssize_t length = readlinkat(copy->folder, HELD_SPARE, path, sizeof path - 1);
    path[LARGER(length, 0)] = '\0';
    AUTO_CLOSE int dir = length > 0 ? folder_open_parent(AT_FDCWD, path) : -1;
    if (dir >= 0 && unlinkat(dir, path_basename(path), 0) < 0)
        unlinkat(dir, path_basename(path), AT_REMOVEDIR);
    return folder_remove_tree(copy->folder, HELD_COVERS) && held_copy_mark(copy, HELD_SPARE, false);
}

/* Once the host has a file of its own again, or no folder for it, held_sync deals with `outside`.
 */
bool held_host_restore(const struct held_copy *copy)
{
    AUTO_SNAPSHOT struct snapshot outside = {0};
    if (!held_host_remove_placeholder(copy) || !held_host_drop_spare(copy) ||
        !snapshot_read(&outside, copy->folder, HELD_OUTSIDE))
        return false;
    if (!outside.count || copy->host < 0 || held_host_look(copy) == HOST_PRESENT)
        return true;
    return snapshot_write(copy->host, copy->name, outside.items, SNAPSHOT_DURABLE) &&
           held_copy_mark(copy, HELD_OUTSIDE, false);
}
