#include "jail/linux/notify/call_authorship.h"

#include "base/fd.h"
#include "jail/linux/notify/caller_threads.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

/* Only these have another argument, the target, before the name. */
static bool makes_symlink(const struct writing_call *call)
{
    return call->kind == CALL_CREATES && call->names[0].path != (call->names[0].folder ? 2 : 1);
}

/* Processes can share memory too, but nearly none does so with the name of a file. */
static bool can_swap_name(const struct reported_call *reported)
{
    return reported->violations->files->paranoid ||
           caller_threads_has_others((pid_t)reported->request->pid);
}

/* Whether this call, or another one that is under way, can end up at a path that was never read. */
static bool can_redirect(const struct writing_call *call, const struct call_path found[2])
{
    bool moves_folder_or_link = false;
    for (size_t i = 0; i < 2; i++)
        moves_folder_or_link |=
            found[i].may_change && (call->kind == CALL_RENAMES || call->kind == CALL_LINKS) &&
            (S_ISDIR(found[i].attempt.existing) || S_ISLNK(found[i].attempt.existing));
    return found[0].is_unknown || found[1].is_unknown || moves_folder_or_link ||
           makes_symlink(call);
}

/* Programs open /dev/null all the time, and that leaves no trace. */
static bool only_opens_device(const struct reported_call *reported, const struct call_path *found)
{
    return reported->call->kind == CALL_OPENS && S_ISCHR(found->attempt.existing) &&
           !(call_paths_open_request(reported).flags & O_CREAT);
}

static void add_doubt(const struct reported_call *reported, const struct call_path found[2])
{
    struct authorship *authorship = reported->violations->authorship;
    const struct call_path *changed = &found[reported->call->names[1].path ? 1 : 0];
    if (can_redirect(reported->call, found))
        authorship_add_doubt(authorship);
    else if (!changed->may_change)
        call_authorship_add_failure(reported);
    else if (!only_opens_device(reported, changed) && can_swap_name(reported))
        authorship_await_change(authorship, reported->root, changed->attempt.path);
}

static void add_name(const struct reported_call *reported, const struct call_path *found,
                     bool is_moved_in, mode_t moved)
{
    const struct file_plan *files = reported->violations->files;
    const char *path = found->attempt.path;
    bool may_bring_protected_names =
        is_moved_in && (map_get(&files->view.pinned, span_of(path)) ||
                        (S_ISDIR(moved) && protection_has_globs(&files->protection)));
    if (!found->may_change || !(may_bring_protected_names || authorship_follows(path)) ||
        view_at(&files->view, path)->kind != VIEW_WRITE)
        return;
    AUTO_CLOSE int dir = call_paths_open_folder(reported, found);
    /* A chmod cannot arm a hook that already runs, so that hook stays its author's. */
    if (dir >= 0 && reported->call->kind == CALL_CHMODS &&
        faccessat(dir, path_basename(path), R_OK | X_OK, 0) == 0)
        return;
    if (dir >= 0 || errno != ENOENT)
        authorship_add_request(reported->violations->authorship, dir, path_basename(path),
                               is_moved_in);
}

static void add_asked_name(const struct reported_call *reported, const struct call_path found[2],
                           size_t which)
{
    const struct call_path *other = &found[!which];
    const char *path = found[which].attempt.path;
    enum writing_kind kind = reported->call->kind;
    if (!found[which].may_change ||
        (kind == CALL_CHMODS && faccessat(reported->root, path + 1, R_OK | X_OK, 0) == 0))
        return;
    asked_names_add(&reported->violations->authorship->asked,
                    kind == CALL_CHMODS ? ASKED_TO_CHANGE_MODE
                    : kind == CALL_RENAMES && other->may_change && S_ISDIR(other->attempt.existing)
                        ? ASKED_TO_MOVE_FOLDER
                        : ASKED_TO_WRITE,
                    path_basename(path));
}

void call_authorship_add(const struct reported_call *reported, const struct call_path found[2])
{
    const struct writing_call *call = reported->call;
    authorship_check_awaited(reported->violations->authorship);
    if (call->kind == CALL_REMOVES)
        return;
    add_asked_name(reported, found, 0);
    add_asked_name(reported, found, 1);
    /* The two names of a rename trade places under RENAME_EXCHANGE. */
    bool exchanges =
        call->number == SYS_renameat2 && reported->request->data.args[4] & RENAME_EXCHANGE;
    if (call->kind != CALL_RENAMES || exchanges)
        add_name(reported, &found[0], exchanges || makes_symlink(call),
                 found[1].may_change ? found[1].attempt.existing : 0);
    add_name(reported, &found[1], true, found[0].may_change ? found[0].attempt.existing : 0);
    if (!call->is_for_folders) /* an empty folder runs nothing */
        add_doubt(reported, found);
}

void call_authorship_add_failure(const struct reported_call *reported)
{
    if (can_swap_name(reported))
        authorship_add_doubt(reported->violations->authorship);
}
