#include "jail/linux/notify/held_calls.h"

#include "base/fd.h"
#include "jail/linux/notify/held_moves.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const struct held_answer go_ahead = {HELD_CONTINUE, 0, -1};

/* Errors that the call could also have had without a jail are the workload's to handle. */
static struct held_answer result(int error)
{
    bool is_ordinary = !error || error == ENOENT || error == EEXIST || error == EISDIR ||
                       error == ENOTDIR || error == ENOTEMPTY || error == EXDEV;
    return (struct held_answer){is_ordinary ? HELD_RETURN : HELD_REFUSED, error, -1};
}

/* The name exists by now, so the kernel would fail O_EXCL. From the store, it is never the host's.
 */
static struct held_answer open_created(const struct held_run *run, const struct held_name *name,
                                       uint64_t flags)
{
    const int kept = O_ACCMODE | O_APPEND | O_NONBLOCK | O_SYNC;
    AUTO_CLOSE int parent = held_name_open_parent(run, name);
    AUTO_CLOSE int fd =
        openat(parent, path_basename(name->path), ((int)flags & kept) | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || !held_run_is_copy(run, name->root, fd))
        return result(fd < 0 ? errno : EBUSY);
    return (struct held_answer){HELD_OPENED, 0, fd_take(&fd)};
}

static struct held_answer open_root(struct held_run *run, const struct held_call *call,
                                    const struct held_name *name)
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
                                      const struct held_name *name)
{
    if (call->mode)
        return result(held_run_create(run, name->root, call->mode));
    return result(name->existing ? EEXIST : EOPNOTSUPP);
}

static bool is_on_host(const struct held_run *run, const struct held_name *name)
{
    return name->is_held || view_at(&run->files->view, name->path)->kind == VIEW_WRITE;
}

static struct held_answer rename_held(struct held_run *run, const struct held_call *call,
                                      const struct held_name *from, const struct held_name *to)
{
    if (!from->path || !to->path)
        return result(ENOENT);
    int error = held_name_make_writable(run, from);
    if (error || (!to->is_root && (error = held_name_make_writable(run, to))))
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
    return result(held_moves_move(run, from, to));
}

/* What was removed before can still be listed, and `git clean` fails if it then is not there. */
static struct held_answer remove_root(struct held_run *run, const struct held_call *call,
                                      const struct held_name *name)
{
    int error = held_run_remove(run, name->root, call->flags & AT_REMOVEDIR, call->is_from_git);
    return result(error == ENOENT && call->is_from_git ? 0 : error);
}

static void locate(const struct held_run *run, const struct attempt *attempt,
                   struct held_name *name)
{
    held_name_locate(run, attempt ? attempt->path : NULL, attempt ? attempt->existing : 0, name);
}

struct held_answer held_calls_answer(struct held_run *run, const struct held_call *call)
{
    struct held_name first;
    struct held_name second;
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
    int error = held_name_make_writable(run, &first);
    error = error ? error : held_name_make_writable(run, &second);
    return error ? result(error) : go_ahead;
}
