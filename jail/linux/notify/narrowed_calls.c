#include "jail/linux/notify/narrowed_calls.h"

#include "base/fd.h"
#include "base/folder.h"
#include "files/held/mount.h"
#include "files/held/paths.h"
#include "jail/linux/notified_call.h"

#include <errno.h>
#include <sys/statvfs.h>

static bool judge(const struct narrowed *narrowed, const struct view *view,
                  const struct attempt *attempt, struct violation *violation)
{
    bool takes_all_below = attempt->op == FILE_RENAME && attempt->existing;
    if (narrowed_find(narrowed, NARROWED_HIDE, attempt->path, takes_all_below))
        *violation =
            (struct violation){"hidden", "this command's --hide names it", .must_refuse = true};
    else if (narrowed_find(narrowed, NARROWED_PROTECT, attempt->path, takes_all_below))
        *violation = (struct violation){"protected", "this command's --protect names it",
                                        .must_refuse = true};
    else if (narrowed_limits_write(narrowed, view, attempt->path))
        *violation = (struct violation){"read-only", "it is read-only for this command", "--write",
                                        .must_refuse = true};
    else
        return false;
    return true;
}

/* The jail's own reason comes first, since no option of the command would help against that. */
static void record(struct violations *violations, const struct reported_call *reported,
                   const struct attempt *attempt, struct violation *violation)
{
    char root[PATH_MAX];
    struct violation of_jail;
    struct process who;
    if (held_paths_find(violations->files, attempt->path, root) != HELD_IN_STORE &&
        violations_judge(violations, attempt, &of_jail))
        violation = &of_jail;
    thread_identify((pid_t)reported->request->pid, &who, &(mode_t){0});
    violations_record(violations, attempt, violation, &who);
}

bool narrowed_calls_answer(const struct call_source *source, struct violations *violations,
                           const struct reported_call *reported, const struct call_path found[2],
                           const bool is_described[2])
{
    for (size_t i = 0; source->narrowed && i < 2; i++) {
        const struct attempt *attempt = &found[i].attempt;
        struct violation violation;
        if (!is_described[i] || found[i].is_passed ||
            !judge(source->narrowed, &violations->files->view, attempt, &violation))
            continue;
        bool is_granted = view_at(&violations->files->view, attempt->path)->is_granted;
        /* The kernel has the right answer to these, and they go no further here. */
        if (attempt->op == FILE_LINK || is_granted || attempt_changes_nothing(attempt) ||
            !call_paths_has_folder(reported, &found[i])) {
            notified_call_continue(source->listener, reported->request->id);
            return true;
        }
        if (!attempt_is_noise(attempt))
            record(violations, reported, attempt, &violation);
        notified_call_answer(source->listener, reported->request->id, -EROFS);
        return true;
    }
    return false;
}

bool narrowed_calls_open_copy(const struct call_source *source, const struct held_run *held,
                              const char *path)
{
    char root[PATH_MAX];
    if (!source->narrowed || held_paths_find(held->files, path, root) != HELD_IN_STORE)
        return true;
    AUTO_CLOSE int parent = folder_open_parent(source->root, root + 1);
    AUTO_CLOSE int copy = openat(parent, path_basename(root), O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct statvfs system;
    if (copy < 0 || !held_run_is_copy(held, root, copy) || fstatvfs(copy, &system) < 0)
        return false;
    /* Only what lies below it may be the command's to write, and then that is a mount itself. */
    if (!(system.f_flag & ST_RDONLY) ||
        narrowed_limits_write(source->narrowed, &held->files->view, root))
        return true;
    int answer;
    AUTO_CLOSE int none = -1;
    return fd_send_packet(source->held_mounts, &(struct held_mount){.order = HELD_MAKE_WRITABLE},
                          sizeof(struct held_mount), copy) &&
           fd_receive_packet(source->held_mounts, &answer, sizeof answer, &none) && !answer;
}
