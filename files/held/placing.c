#include "files/held/placing.h"

#include "base/fd.h"
#include "base/folder.h"
#include "files/held/host.h"
#include "files/held/mount.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

/* A file or folder that waits for its name. */
struct spare {
    int dir;
    char path[PATH_MAX];
    const char *name;
};

static void spare_close(struct spare *spare)
{
    fd_close(&spare->dir);
}

#define AUTO_SPARE __attribute__((cleanup(spare_close)))

/* A namespace below the jail's can take off what is mounted after its start. */
static bool has_lasting_mounts(const struct held_placing *placing)
{
    return !placing->files->allows_namespaces;
}

/* Mounts follow a rename only within the tree that they are in. */
static bool locate_in_hooks(const struct held_placing *placing, const struct held_copy *copy,
                            struct spare *spare)
{
    char parent[PATH_MAX];
    text_format(parent, sizeof parent, "%s", copy->root);
    path_to_parent(parent);
    const struct view *view = &placing->files->view;
    if (copy->has_moved || !has_lasting_mounts(placing) ||
        !text_format(spare->path, sizeof spare->path, "%s" HELD_PLACING_FOLDER,
                     view_at(view, parent)->path))
        return false;
    const struct view_entry *hooks = view_at(view, spare->path);
    if (!hooks->is_protected || strcmp(hooks->path, spare->path) != 0 ||
        !text_append(spare->path, sizeof spare->path, "/" HELD_SPARE_PREFIX "%s-%s",
                     path_basename(placing->files->project->folder), copy->key))
        return false;
    spare->name = path_basename(spare->path);
    return (spare->dir = folder_open_parent(AT_FDCWD, spare->path)) >= 0;
}

static bool name_cover(const struct spare *spare, const char *run, char *mark)
{
    struct stat status;
    return fstatat(spare->dir, spare->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           text_format(mark, PATH_MAX, HELD_COVERS "/%s-%ju", run, (uintmax_t)status.st_ino);
}

static bool is_covered_by(const struct held_copy *copy, const struct spare *spare, const char *run)
{
    char mark[PATH_MAX];
    return spare && name_cover(spare, run, mark) && held_copy_has(copy, mark);
}

static bool note_cover(const struct held_placing *placing, const struct held_copy *copy,
                       const struct spare *spare)
{
    char mark[PATH_MAX];
    return (mkdirat(copy->folder, HELD_COVERS, 0700) == 0 || errno == EEXIST) &&
           name_cover(spare, placing->run, mark) && held_copy_mark(copy, mark, true);
}

static bool is_running(int records, const char *run)
{
    AUTO_CLOSE int record = openat(records, run, O_RDONLY | O_CLOEXEC);
    return record < 0 ? errno != ENOENT : flock(record, LOCK_SH | LOCK_NB) < 0;
}

/* A run that has no record yet covers what it finds when it attaches. `spare` may be NULL. */
static bool others_have_covered(const struct held_placing *placing, const struct held_copy *copy,
                                const struct spare *spare)
{
    char path[PATH_MAX];
    AUTO_FOLDER DIR *records = path_join(path, placing->files->project->folder, "running")
                                   ? folder_open(AT_FDCWD, path)
                                   : NULL;
    if (!records)
        return false;
    for (struct folder_entry entry; folder_next(records, &entry);)
        if (strcmp(entry.name, placing->run) != 0 && is_running(dirfd(records), entry.name) &&
            !is_covered_by(copy, spare, entry.name))
            return false;
    return !errno;
}

bool held_placing_is_only_run(const struct held_placing *placing)
{
    return others_have_covered(placing, NULL, NULL);
}

static bool make_spare(const struct held_copy *copy, const struct spare *spare, bool is_folder)
{
    return held_host_drop_spare(copy) && folder_remove_tree(spare->dir, spare->name) &&
           symlinkat(spare->path, copy->folder, HELD_SPARE) == 0 &&
           (is_folder ? mkdirat(spare->dir, spare->name, ACCESSPERMS) == 0
                      : file_create(spare->dir, spare->name, 0600, span_of("")));
}

static bool cover(const struct held_placing *placing, const struct held_copy *copy,
                  const struct spare *spare)
{
    char source[PATH_MAX];
    return is_covered_by(copy, spare, placing->run) ||
           (held_view_mount_beneath(placing->view, held_view_name_copy(copy->root, source),
                                    spare->path) &&
            note_cover(placing, copy, spare));
}

static bool give_name(const struct held_copy *copy, const struct spare *spare)
{
    return held_host_mark_placed(copy, spare->dir, spare->name) &&
           held_host_look(copy) != HOST_PRESENT &&
           renameat(spare->dir, spare->name, copy->host, copy->name) == 0 &&
           held_host_drop_spare(copy);
}

/* It is read again after the wait for the disk, in case the user has saved it meanwhile. */
static bool fill(const struct held_copy *copy, const struct spare *spare)
{
    AUTO_SNAPSHOT struct snapshot outside = {0};
    AUTO_SNAPSHOT struct snapshot now = {0};
    const struct snapshot_item *file =
        snapshot_read(&outside, copy->folder, HELD_OUTSIDE) ? snapshot_file(&outside, "") : NULL;
    if (!file || !S_ISREG(file->mode) || fchmodat(spare->dir, spare->name, 0600, 0) < 0)
        return false;
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, file->modified};
    return snapshot_write(spare->dir, spare->name, file, SNAPSHOT_IN_PLACE | SNAPSHOT_DURABLE) &&
           utimensat(spare->dir, spare->name, times, AT_SYMLINK_NOFOLLOW) == 0 &&
           snapshot_read(&now, copy->folder, HELD_OUTSIDE) &&
           snapshot_same(snapshot_file(&now, ""), file);
}

static bool find_spare(const struct held_placing *placing, const struct held_copy *copy,
                       struct spare *spare)
{
    struct stat status;
    if (fstatat(copy->folder, HELD_SPARE, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISREG(status.st_mode)) {
        spare->dir = fcntl(copy->folder, F_DUPFD_CLOEXEC, 0);
        spare->name = HELD_SPARE;
        return status.st_nlink == 1 && is_covered_by(copy, spare, placing->run);
    }
    return locate_in_hooks(placing, copy, spare) &&
           ((held_copy_has(copy, HELD_SPARE) &&
             fstatat(spare->dir, spare->name, &status, AT_SYMLINK_NOFOLLOW) == 0) ||
            make_spare(copy, spare, false)) &&
           cover(placing, copy, spare);
}

bool held_placing_put_file(const struct held_placing *placing, const struct held_copy *copy)
{
    AUTO_SPARE struct spare spare = {.dir = -1};
    return find_spare(placing, copy, &spare) && others_have_covered(placing, copy, &spare) &&
           fill(copy, &spare) && give_name(copy, &spare) &&
           held_copy_mark(copy, HELD_OUTSIDE, false);
}

bool held_placing_put_folder(const struct held_placing *placing, const struct held_copy *copy)
{
    AUTO_SPARE struct spare spare = {.dir = -1};
    if (!locate_in_hooks(placing, copy, &spare) || !held_placing_is_only_run(placing))
        return false;
    if (make_spare(copy, &spare, true) && cover(placing, copy, &spare) &&
        held_copy_mark(copy, HELD_PLACEHOLDER, true) && give_name(copy, &spare))
        return true;
    (void)!held_host_drop_spare(copy);
    return false;
}

static bool keep_as_spare(const struct held_placing *placing, const struct held_copy *copy)
{
    char source[PATH_MAX];
    AUTO_SPARE struct spare in_hooks = {.dir = -1};
    if (!has_lasting_mounts(placing) || locate_in_hooks(placing, copy, &in_hooks) ||
        !held_view_mount(placing->view, held_view_name_copy(copy->root, source), copy->root) ||
        renameat(copy->host, copy->name, copy->folder, HELD_SPARE) < 0)
        return false;
    (void)!note_cover(placing, copy, &(struct spare){copy->folder, .name = HELD_SPARE});
    return true;
}

/* The same reason to read it again. */
bool held_placing_take_away(const struct held_placing *placing, const struct held_copy *copy,
                            const struct snapshot_item *file)
{
    AUTO_SNAPSHOT struct snapshot now = {0};
    if (held_store_has_unwatched_jail(copy->store) || !held_host_drop_spare(copy) ||
        !snapshot_write(copy->folder, HELD_OUTSIDE, file, SNAPSHOT_DURABLE) ||
        !snapshot_read(&now, copy->host, copy->name))
        return false;
    errno = EBUSY;
    return snapshot_same(snapshot_file(&now, ""), file) &&
           (keep_as_spare(placing, copy) || unlinkat(copy->host, copy->name, 0) == 0);
}
