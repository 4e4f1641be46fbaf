#include "jail/linux/held_calls.h"

#include "base/fd.h"
#include "base/folder.h"
#include "files/held_paths.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* One name of a call. */
struct name {
    const char *path;
    mode_t existing;
    bool is_held, is_root;
    char root[PATH_MAX];
};

static const struct held_answer go_ahead = {HELD_CONTINUE, 0, -1};

/* Errors that the call could also have had without a jail are the workload's to handle. */
static struct held_answer result(int error)
{
    bool is_ordinary = !error || error == ENOENT || error == EEXIST || error == EISDIR ||
                       error == ENOTDIR || error == ENOTEMPTY || error == EXDEV;
    return (struct held_answer){is_ordinary ? HELD_RETURN : HELD_REFUSED, error, -1};
}

static void locate(const struct held_run *run, const struct attempt *attempt, struct name *name)
{
    name->path = attempt ? attempt->path : NULL;
    name->existing = attempt ? attempt->existing : 0;
    name->is_held = attempt && held_paths_find(run->files, name->path, name->root) == HELD_IN_STORE;
    name->is_root = name->is_held && !strcmp(name->root, name->path);
}

/* A single file is brought up to date first, which is cheap. */
static int make_writable(struct held_run *run, const struct name *name)
{
    return !name->is_held || (!name->is_root && held_run_is_shown(run, name->root))
               ? 0
               : held_run_make_writable(run, name->root);
}

/* In the jail's own view, so that its read-only mounts hold here too. */
static int open_parent(const struct held_run *run, const struct name *name)
{
    return folder_open_parent(run->view.jail_root, name->path + 1);
}

/* The name exists by now, so the kernel would fail O_EXCL. From the store, it is never the host's.
 */
static struct held_answer open_created(const struct held_run *run, const struct name *name,
                                       uint64_t flags)
{
    const int kept = O_ACCMODE | O_APPEND | O_NONBLOCK | O_SYNC;
    AUTO_CLOSE int parent = open_parent(run, name);
    AUTO_CLOSE int fd =
        openat(parent, path_basename(name->path), ((int)flags & kept) | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || !held_run_is_copy(run, name->root, fd))
        return result(fd < 0 ? errno : EBUSY);
    return (struct held_answer){HELD_OPENED, 0, fd_take(&fd)};
}

static struct held_answer open_root(struct held_run *run, const struct held_call *call,
                                    const struct name *name)
{
    bool is_exclusive = call->flags & O_EXCL;
    int error = held_run_create(run, name->root, call->mode | S_IWUSR);
    if (error)
        return error == EEXIST && !is_exclusive ? go_ahead : result(error);
    struct held_answer answer = open_created(run, name, call->flags);
    if (answer.kind == HELD_OPENED)
        fchmod(answer.fd, call->mode & ACCESSPERMS);
    return answer;
}

static struct held_answer create_root(struct held_run *run, const struct held_call *call,
                                      const struct name *name)
{
    if (call->mode)
        return result(held_run_create(run, name->root, call->mode));
    return result(name->existing ? EEXIST : EOPNOTSUPP);
}

static bool is_on_host(const struct held_run *run, const struct name *name)
{
    return name->is_held || view_at(&run->files->view, name->path)->kind == VIEW_WRITE;
}

static int write_target(struct held_run *run, const struct name *to,
                        const struct snapshot_item *file)
{
    if (to->is_root)
        return held_run_replace(run, to->root, file);
    AUTO_CLOSE int parent = open_parent(run, to);
    return parent >= 0 && snapshot_write(parent, path_basename(to->path), file, 0) ? 0 : errno;
}

/* Between two mounts the kernel cannot rename, and neither git nor an editor falls back on copying.
 */
static int move_file(struct held_run *run, const struct name *from, const struct name *to)
{
    AUTO_SNAPSHOT struct snapshot source = {0};
    AUTO_CLOSE int parent = open_parent(run, from);
    if (parent < 0 || !snapshot_read(&source, parent, path_basename(from->path)) ||
        source.count != 1 || !S_ISREG(source.items[0].mode))
        return EXDEV;
    int error = write_target(run, to, source.items);
    if (error || from->is_root)
        return error ? error : held_run_remove(run, from->root, false, false);
    return unlinkat(parent, path_basename(from->path), 0) == 0 ? 0 : errno;
}

/* The guard must have heard of each name that means something, so `mv` has to copy those itself. */
static bool has_only_plain_names(const struct held_run *run, const struct snapshot *source,
                                 const struct name *to)
{
    for (size_t i = 0; !to->is_held && i < source->count; i++) {
        char path[PATH_MAX];
        if (!text_format(path, sizeof path, "%s%s", to->path, source->items[i].path) ||
            authorship_follows(path) || protection_covering(&run->files->protection, path))
            return false;
    }
    return true;
}

static int make_room_for_folder(struct held_run *run, const struct name *to, mode_t mode)
{
    if (to->is_root) {
        int error = held_run_remove(run, to->root, true, false);
        return error && error != ENOENT ? error : held_run_create(run, to->root, mode | S_IRWXU);
    }
    AUTO_CLOSE int parent = open_parent(run, to);
    return unlinkat(parent, path_basename(to->path), AT_REMOVEDIR) == 0 || errno == ENOENT ? 0
                                                                                           : errno;
}

static int move_folder(struct held_run *run, const struct name *from, const struct name *to)
{
    AUTO_SNAPSHOT struct snapshot source = {0};
    AUTO_CLOSE int parent = open_parent(run, from);
    AUTO_CLOSE int target = open_parent(run, to);
    const char *name = path_basename(from->path);
    if (parent < 0 || target < 0 || path_is_within(to->path, from->path) ||
        !snapshot_read(&source, parent, name) || !source.count || !S_ISDIR(source.items->mode) ||
        source.has_left_out || !has_only_plain_names(run, &source, to))
        return EXDEV;
    int error = make_room_for_folder(run, to, source.items->mode);
    for (size_t i = 0; !error && i < source.count; i++)
        error = snapshot_write(target, path_basename(to->path), &source.items[i], 0) ? 0 : errno;
    for (size_t i = source.count; !error && i-- > from->is_root;)
        error = snapshot_remove(parent, name, &source.items[i]) ? 0 : errno;
    return error || !from->is_root ? error : held_run_remove(run, from->root, true, false);
}

static struct held_answer rename_held(struct held_run *run, const struct held_call *call,
                                      const struct name *from, const struct name *to)
{
    if (!from->path || !to->path)
        return result(ENOENT);
    int error = make_writable(run, from);
    if (error || (!to->is_root && (error = make_writable(run, to))))
        return result(error);
    if (!from->is_root && !to->is_root && from->is_held && to->is_held &&
        !strcmp(from->root, to->root))
        return go_ahead;
    if (call->flags & RENAME_NOREPLACE && to->existing &&
        (!to->is_root || held_run_make_writable(run, to->root) != ENOENT))
        return result(EEXIST);
    if (!strcmp(from->path, to->path))
        return result(0);
    if (call->flags & ~(uint64_t)RENAME_NOREPLACE || !is_on_host(run, from) || !is_on_host(run, to))
        return result(EXDEV);
    return result(S_ISDIR(from->existing) ? move_folder(run, from, to) : move_file(run, from, to));
}

/* What was removed before can still be listed, and `git clean` fails if it then is not there. */
static struct held_answer remove_root(struct held_run *run, const struct held_call *call,
                                      const struct name *name)
{
    int error = held_run_remove(run, name->root, call->flags & AT_REMOVEDIR, call->is_from_git);
    return result(error == ENOENT && call->is_from_git ? 0 : error);
}

struct held_answer held_calls_answer(struct held_run *run, const struct held_call *call)
{
    struct name first;
    struct name second;
    locate(run, call->names[0], &first);
    locate(run, call->names[1], &second);
    if (!first.is_root || strcmp(first.root, run->unfinished) != 0)
        held_run_finish_removal(run);
    if (call->kind == CALL_RENAMES)
        return rename_held(run, call, &first, &second);
    if (second.is_root) /* of a hard link, which cannot cross a mount */
        return result(second.existing ? EEXIST : EXDEV);
    if (first.is_root && call->kind == CALL_REMOVES)
        return remove_root(run, call, &first);
    if (first.is_root && call->kind == CALL_CREATES)
        return create_root(run, call, &first);
    if (first.is_root && call->kind == CALL_OPENS && call->flags & O_CREAT)
        return open_root(run, call, &first);
    int error = make_writable(run, &first);
    error = error ? error : make_writable(run, &second);
    return error ? result(error) : go_ahead;
}
