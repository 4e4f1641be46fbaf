#include "jail/linux/notify/held_moves.h"

#include "base/fd.h"
#include "base/folder.h"
#include "files/held/paths.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

void held_name_locate(const struct held_run *run, const char *path, mode_t existing,
                      struct held_name *name)
{
    name->path = path;
    name->existing = existing;
    name->is_held = path && held_paths_find(run->files, path, name->root) == HELD_IN_STORE;
    name->is_root = name->is_held && !strcmp(name->root, path);
}

int held_name_open_parent(const struct held_run *run, const struct held_name *name)
{
    return folder_open_parent(run->view.jail_root, name->path + 1);
}

/* A single file is brought up to date first, which is cheap. */
int held_name_make_writable(struct held_run *run, const struct held_name *name)
{
    return !name->is_held || (!name->is_root && held_run_is_shown(run, name->root))
               ? 0
               : held_run_make_writable(run, name->root);
}

static int write_target(struct held_run *run, const struct held_name *to,
                        const struct snapshot_item *file)
{
    if (to->is_root)
        return held_run_replace(run, to->root, file);
    AUTO_CLOSE int parent = held_name_open_parent(run, to);
    return parent >= 0 && snapshot_write(parent, path_basename(to->path), file, 0) ? 0 : errno;
}

static int move_file(struct held_run *run, const struct held_name *from, const struct held_name *to)
{
    AUTO_SNAPSHOT struct snapshot source = {0};
    AUTO_CLOSE int parent = held_name_open_parent(run, from);
    if (parent < 0 || !snapshot_read(&source, parent, path_basename(from->path)) ||
        source.count != 1 || !S_ISREG(source.items[0].mode))
        return EXDEV;
    int error = write_target(run, to, source.items);
    if (error || from->is_root)
        return error ? error : held_run_remove(run, from->root, false, false);
    return unlinkat(parent, path_basename(from->path), 0) == 0 ? 0 : errno;
}

static bool brings_protected_name(const struct held_run *run, const struct snapshot *source,
                                  const struct held_name *to)
{
    for (size_t i = 0; !to->is_held && i < source->count; i++) {
        char path[PATH_MAX];
        if (!text_format(path, sizeof path, "%s%s", to->path, source->items[i].path) ||
            protection_covering(&run->files->protection, path))
            return true;
    }
    return false;
}

/* The sweep must take what is written here for the jail's, although no call has named it. */
static void note_author(const struct held_run *run, const char *folder, const char *below)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s%s", folder, below);
    if (!authorship_follows(path))
        return;
    AUTO_CLOSE int dir = folder_open_parent(run->view.jail_root, path + 1);
    authorship_add_request(run->authorship, dir, path_basename(path), true);
}

static int make_room_for_folder(struct held_run *run, const struct held_name *to, mode_t mode)
{
    if (to->is_root) {
        int error = held_run_remove(run, to->root, true, false);
        return error && error != ENOENT ? error : held_run_create(run, to->root, mode | S_IRWXU);
    }
    AUTO_CLOSE int parent = held_name_open_parent(run, to);
    return unlinkat(parent, path_basename(to->path), AT_REMOVEDIR) == 0 || errno == ENOENT ? 0
                                                                                           : errno;
}

static int move_folder(struct held_run *run, const struct held_name *from,
                       const struct held_name *to)
{
    AUTO_SNAPSHOT struct snapshot source = {0};
    AUTO_CLOSE int parent = held_name_open_parent(run, from);
    AUTO_CLOSE int target = held_name_open_parent(run, to);
    const char *name = path_basename(from->path);
    if (parent < 0 || target < 0 || path_is_within(to->path, from->path) ||
        !snapshot_read(&source, parent, name) || !source.count || !S_ISDIR(source.items->mode) ||
        source.has_left_out || brings_protected_name(run, &source, to))
        return EXDEV;
    int error = make_room_for_folder(run, to, source.items->mode);
    for (size_t i = 0; !error && i < source.count; i++) {
        note_author(run, to->path, source.items[i].path);
        error = snapshot_write(target, path_basename(to->path), &source.items[i], 0) ? 0 : errno;
    }
    for (size_t i = source.count; !error && i-- > from->is_root;)
        error = snapshot_remove(parent, name, &source.items[i]) ? 0 : errno;
    return error || !from->is_root ? error : held_run_remove(run, from->root, true, false);
}

static bool is_pinned(const struct held_run *run, const char *path)
{
    return map_get(&run->files->view.pinned, span_of(path));
}

static bool list_names(const struct held_run *run, const char *path, struct strings *names)
{
    AUTO_CLOSE int parent = folder_open_parent(run->view.jail_root, path + 1);
    AUTO_FOLDER DIR *folder = parent < 0 ? NULL : folder_open(parent, path_basename(path));
    for (struct folder_entry entry; folder_next(folder, &entry);)
        if (!strings_add(names, entry.name))
            return false;
    return folder && !errno;
}

bool held_moves_can_empty(const struct held_run *run, const char *folder)
{
    const struct file_plan *files = run->files;
    for (size_t i = 0; i < files->view.count; i++)
        if (path_is_within(files->view.entries[i]->path, folder) &&
            held_paths_place(files, files->view.entries[i]->path) != HELD_IN_STORE)
            return false;
    for (size_t i = 0; i < files->protection.absent.count; i++)
        if (path_is_within(files->protection.absent.items[i], folder))
            return false;
    return !protection_has_globs(&files->protection);
}

static int move_entry(struct held_run *run, const char *from_folder, const char *to_folder,
                      const char *name)
{
    char paths[2][PATH_MAX];
    struct held_name from;
    struct held_name to;
    struct stat status;
    if (!path_join(paths[0], from_folder, name) || !path_join(paths[1], to_folder, name))
        return ENAMETOOLONG;
    held_name_locate(run, paths[0], 0, &from);
    held_name_locate(run, paths[1], 0, &to);
    int error = held_name_make_writable(run, &from);
    if (error)
        return error == ENOENT ? 0 : error;
    AUTO_CLOSE int source = held_name_open_parent(run, &from);
    AUTO_CLOSE int target = held_name_open_parent(run, &to);
    if (fstatat(source, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno;
    from.existing = status.st_mode & S_IFMT;
    note_author(run, to.path, "");
    if (from.is_held || is_pinned(run, from.path))
        return held_moves_move(run, &from, &to);
    return renameat(source, name, target, name) == 0 ? 0 : errno;
}

static int move_entries(struct held_run *run, const struct held_name *from,
                        const struct held_name *to)
{
    AUTO_STRINGS struct strings names = {0};
    AUTO_CLOSE int source = held_name_open_parent(run, from);
    AUTO_CLOSE int target = held_name_open_parent(run, to);
    struct stat status;
    if (to->is_held || is_pinned(run, to->path) || path_is_within(to->path, from->path) ||
        !list_names(run, from->path, &names) ||
        fstatat(source, path_basename(from->path), &status, AT_SYMLINK_NOFOLLOW) < 0)
        return EXDEV;
    int error = make_room_for_folder(run, to, status.st_mode);
    if (!error && mkdirat(target, path_basename(to->path), status.st_mode & ACCESSPERMS) < 0)
        return errno;
    for (size_t i = 0; !error && i < names.count; i++)
        error = move_entry(run, from->path, to->path, names.items[i]);
    return error;
}

int held_moves_move(struct held_run *run, const struct held_name *from, const struct held_name *to)
{
    if (!S_ISDIR(from->existing))
        return move_file(run, from, to);
    return is_pinned(run, from->path) && !from->is_held ? move_entries(run, from, to)
                                                        : move_folder(run, from, to);
}
