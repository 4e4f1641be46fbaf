#include "jail/linux/notify/nested_paths.h"

#include "base/fd.h"
#include "files/held/store.h"
#include "jail/linux/init/mount_api.h"
#include "jail/linux/notify/mount_table.h"
#include "jail/linux/notify/path_walk.h"

#include <errno.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

enum {
    MOST_TABLE_BYTES = 16 << 20,
    MQUEUE_MAGIC = 0x19800202,
};

/* An open file or folder of the caller's tree. */
struct sighting {
    int process; /* the caller's folder in /proc */
    int fd;
    struct statx status;
    struct statfs system;
};

static bool examine(int process, int fd, struct sighting *seen)
{
    *seen = (struct sighting){process, fd, .system = {0}};
    return statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_MNT_ID, &seen->status) == 0 &&
           fstatfs(fd, &seen->system) == 0;
}

static dev_t device_of(const struct sighting *seen)
{
    return makedev(seen->status.stx_dev_major, seen->status.stx_dev_minor);
}

static bool is_mount_root(const struct sighting *seen)
{
    return seen->status.stx_attributes & STATX_ATTR_MOUNT_ROOT;
}

static bool is_read_only(const struct sighting *seen)
{
    return seen->system.f_flags & ST_RDONLY;
}

static bool read_table(int dir, const char *name, struct buffer *table)
{
    buffer_clear(table);
    *table = (struct buffer){.limit = MOST_TABLE_BYTES};
    return file_read(dir, name, table);
}

static bool read_jail_mounts(struct nested_paths *paths)
{
    return read_table(paths->jail_root, "proc/1/mountinfo", &paths->jail_mounts);
}

/* The jail gets no new file system once it is built, so any reading of its table will do. */
static bool jail_lacks_device(struct nested_paths *paths, dev_t device)
{
    struct mount_row row;
    if (!buffer_length(&paths->jail_mounts) && !read_jail_mounts(paths))
        return false;
    for (struct span rest = buffer_span(&paths->jail_mounts); mount_table_next(&rest, &row);)
        if (row.device == device)
            return false;
    return true;
}

static bool holds_no_file_of_jail(struct nested_paths *paths, const struct sighting *seen)
{
    static const long kinds[] = {PROC_SUPER_MAGIC, SYSFS_MAGIC,  DEVPTS_SUPER_MAGIC, MQUEUE_MAGIC,
                                 PIPEFS_MAGIC,     SOCKFS_MAGIC, ANON_INODE_FS_MAGIC};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (seen->system.f_type == kinds[i])
            return true;
    return seen->system.f_type == TMPFS_MAGIC && jail_lacks_device(paths, device_of(seen));
}

/* The jail's read-only covers lie on no other mount, so this one is an inner sandbox's. */
static bool is_inner_cover(const struct sighting *seen)
{
    AUTO_BUFFER struct buffer table = {0};
    struct mount_row top;
    struct mount_row below;
    return is_mount_root(seen) && is_read_only(seen) && !S_ISDIR(seen->status.stx_mode) &&
           read_table(seen->process, "mountinfo", &table) &&
           mount_table_find(buffer_span(&table), seen->status.stx_mnt_id, &top) &&
           mount_table_find(buffer_span(&table), top.parent, &below) &&
           !strcmp(top.point, below.point);
}

static bool is_at(const struct nested_paths *paths, const struct sighting *seen, const char *path,
                  struct sighting *in_jail)
{
    AUTO_CLOSE int fd = mount_open(paths->jail_root, path);
    return fd >= 0 && examine(-1, fd, in_jail) && device_of(in_jail) == device_of(seen) &&
           in_jail->status.stx_ino == seen->status.stx_ino;
}

/* Puts `to` in the place of the folder `from` in `path`. False if the path is not within that. */
static bool move_path(const char *path, const char *from, const char *to, char *out)
{
    if (!from[0] || !path_is_within(path, from) ||
        !text_format(out, PATH_MAX, "%s/%s", to, path + strlen(from)))
        return false;
    path_normalise(out);
    return true;
}

/* `path` is from the top of the caller's namespace, while its table is from its root. */
static bool find_in_file_system(const struct sighting *seen, const char *path, dev_t *device,
                                char *inner)
{
    AUTO_BUFFER struct buffer table = {0};
    struct mount_row row;
    char root[PATH_MAX] = "";
    char point[PATH_MAX];
    if (!read_table(seen->process, "mountinfo", &table) ||
        !mount_table_find(buffer_span(&table), seen->status.stx_mnt_id, &row) ||
        readlinkat(seen->process, "root", root, sizeof root - 1) <= 0)
        return false;
    *device = row.device;
    return move_path(row.point, "/", root, point) && move_path(path, point, row.root, inner);
}

/* Of the mounts that hold the file, those made for it hold the least besides. */
static enum nested_place search_jail_mounts(struct nested_paths *paths, const struct sighting *seen,
                                            const char *seen_path, char *path,
                                            struct sighting *in_jail)
{
    char inner[PATH_MAX];
    dev_t device;
    struct mount_row row;
    size_t longest = 0;
    enum nested_place place = NESTED_UNKNOWN;
    if (!find_in_file_system(seen, seen_path, &device, inner) || !read_jail_mounts(paths))
        return place;
    for (struct span rest = buffer_span(&paths->jail_mounts); mount_table_next(&rest, &row);) {
        char candidate[PATH_MAX];
        if (row.device != device || strlen(row.root) < longest + (place == NESTED_IN_JAIL) ||
            !move_path(inner, row.root, row.point, candidate))
            continue;
        longest = strlen(row.root);
        text_format(path, PATH_MAX, "%s", candidate);
        place = is_at(paths, seen, path, in_jail) ? NESTED_IN_JAIL : NESTED_COVERED;
    }
    return place;
}

static void remember(struct nested_paths *paths, const char *seen_path, const char *path)
{
    char *from = paths->last_seen;
    char *to = paths->last_in_jail;
    text_format(from, PATH_MAX, "%s", seen_path);
    text_format(to, PATH_MAX, "%s", path);
    while (from[1] && to[1] && !strcmp(path_basename(from), path_basename(to))) {
        path_to_parent(from);
        path_to_parent(to);
    }
}

static enum nested_place locate(struct nested_paths *paths, const struct sighting *seen, char *path)
{
    char seen_path[PATH_MAX];
    struct sighting in_jail;
    if (holds_no_file_of_jail(paths, seen))
        return NESTED_APART;
    if (!system_path_of(seen->fd, seen_path) || seen_path[0] != '/')
        return NESTED_UNKNOWN;
    text_format(path, PATH_MAX, "%s", seen_path);
    if (!is_at(paths, seen, path, &in_jail) &&
        !(move_path(seen_path, paths->last_seen, paths->last_in_jail, path) &&
          is_at(paths, seen, path, &in_jail))) {
        enum nested_place place = search_jail_mounts(paths, seen, seen_path, path, &in_jail);
        if (place != NESTED_IN_JAIL)
            return place;
        remember(paths, seen_path, path);
    }
    return is_read_only(seen) && !is_read_only(&in_jail) ? NESTED_APART : NESTED_IN_JAIL;
}

static int open_process(const struct nested_name *name)
{
    char path[32];
    text_format(path, sizeof path, "/proc/%d", name->thread);
    return open(path, O_PATH | O_CLOEXEC);
}

static bool walk(int process, const struct nested_name *name, bool follow, struct walk_end *end)
{
    char link[32] = "cwd";
    if (name->folder != AT_FDCWD)
        text_format(link, sizeof link, "fd/%d", name->folder);
    AUTO_CLOSE int root = openat(process, "root", O_PATH | O_CLOEXEC);
    AUTO_CLOSE int folder = name->path[0] == '/' ? -1 : openat(process, link, O_PATH | O_CLOEXEC);
    return root >= 0 &&
           path_walk((struct walk_start){root, folder, process}, name->path, follow, end);
}

static enum nested_place locate_name(struct nested_paths *paths, int process,
                                     const struct walk_end *end, char *path)
{
    struct sighting folder;
    enum nested_place place =
        examine(process, end->folder, &folder) ? locate(paths, &folder, path) : NESTED_UNKNOWN;
    return place >= NESTED_COVERED && !path_append(path, end->name) ? NESTED_UNKNOWN : place;
}

static enum nested_place locate_end(struct nested_paths *paths, int process,
                                    const struct walk_end *end, bool wants_content, char *path)
{
    struct sighting file;
    struct sighting in_jail;
    if (end->file < 0)
        return locate_name(paths, process, end, path);
    if (!examine(process, end->file, &file))
        return NESTED_UNKNOWN;
    if (end->folder < 0 || (wants_content && S_ISCHR(file.status.stx_mode)))
        return locate(paths, &file, path);
    if (is_inner_cover(&file))
        return NESTED_APART;
    enum nested_place place = locate_name(paths, process, end, path);
    /* A mount can give a file a name in any folder. */
    bool is_from_elsewhere = wants_content && is_mount_root(&file) &&
                             !(place == NESTED_IN_JAIL && is_at(paths, &file, path, &in_jail));
    return is_from_elsewhere ? locate(paths, &file, path) : place;
}

enum nested_place nested_paths_translate(struct nested_paths *paths, const struct nested_name *name,
                                         char *path)
{
    AUTO_CLOSE int process = open_process(name);
    AUTO_WALK_END struct walk_end end = WALK_END_CLOSED;
    struct stat status;
    if (process < 0 || !walk(process, name, false, &end))
        return NESTED_UNKNOWN;
    enum nested_place place = locate_end(paths, process, &end, name->follow, path);
    if (!name->follow || end.file < 0 || fstat(end.file, &status) < 0 || !S_ISLNK(status.st_mode) ||
        (place == NESTED_IN_JAIL && held_store_is_placeholder(paths->project_folder, path)))
        return place;
    return walk(process, name, true, &end) ? locate_end(paths, process, &end, true, path)
                                           : NESTED_UNKNOWN;
}

bool nested_paths_agree(const struct nested_paths *paths, const struct nested_name *name,
                        const char *path)
{
    AUTO_CLOSE int process = open_process(name);
    AUTO_WALK_END struct walk_end end = WALK_END_CLOSED;
    char expected[PATH_MAX];
    struct sighting seen;
    struct sighting in_jail;
    text_format(expected, sizeof expected, "%s", path);
    return process >= 0 && walk(process, name, name->follow, &end) &&
           (end.file >= 0 || path_to_parent(expected)) &&
           examine(process, end.file >= 0 ? end.file : end.folder, &seen) &&
           is_at(paths, &seen, expected, &in_jail);
}

void nested_paths_clear(struct nested_paths *paths)
{
    buffer_clear(&paths->jail_mounts);
}
