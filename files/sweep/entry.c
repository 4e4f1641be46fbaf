#include "files/sweep/entry.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/folder.h"
#include "base/system.h"
#include "files/git/checkout_removal.h"

#include <string.h>

enum {
    MOST_LISTED = 10
};

bool sweep_is_fresh(const struct sweep *sweep, int dir, const char *name)
{
    struct stat status;
    return checked_lstat_at(dir, name, &status) == 0 &&
           !time_is_before(status.st_ctim, sweep->since);
}

/* Git's files in a checkout that was removed, here or by another jail, have had no mount since. */
bool sweep_is_covered(const struct sweep *sweep, const char *path)
{
    char at_launch[PATH_MAX];
    char now[PATH_MAX];
    const char *covering = protection_covering(
        sweep->protection, open_trees_path_at_launch(sweep->trees, path, at_launch));
    if (!covering || (sweep->view && view_at(sweep->view, at_launch)->is_released))
        return false;
    struct timespec birth;
    open_trees_path_now(sweep->trees, covering, now);
    if (checkout_removal_is_link_file(now))
        return !system_birth_time(AT_FDCWD, now, &birth) || time_is_before(birth, sweep->since);
    return !strstr(now, "/.git/") || !checkout_removal_is_in_new_folder(now, sweep->since);
}

bool sweep_is_suspect(const struct sweep *sweep, int dir, const char *path, bool all_fresh)
{
    char at_launch[PATH_MAX];
    struct stat status;
    open_trees_path_at_launch(sweep->trees, path, at_launch);
    return checked_lstat_at(dir, path_basename(path), &status) == 0 &&
           (all_fresh ||
            (!time_is_before(status.st_ctim, sweep->since) && !sweep_is_covered(sweep, path))) &&
           !protection_is_lifted(sweep->protection, at_launch);
}

bool sweep_is_moved_in(const struct sweep *sweep, const char *path)
{
    char folder[PATH_MAX];
    text_format(folder, sizeof folder, "%s", path);
    while (path_to_parent(folder) && path_is_within_any(folder, &sweep->trees->now)) {
        AUTO_CLOSE int dir = folder_open_parent(AT_FDCWD, folder);
        const struct name_request *request =
            dir < 0 ? NULL : authorship_find(sweep->authorship, dir, path_basename(folder));
        if (request && request->is_moved_in)
            return true;
    }
    return false;
}

bool sweep_remove(struct sweep *sweep, int dir, const char *path, enum author author,
                  const char *why)
{
    char reason[600];
    if (author == AUTHOR_USER) {
        sweep_list(
            sweep, "kept", path,
            "the command was not seen to write this, so it stays; look at it unless you did:");
        return false;
    }
    text_format(reason, sizeof reason, "%s%s", why,
                author == AUTHOR_JAIL ? ""
                                      : "; whether you or the command wrote it cannot be told");
    return quarantine_move(sweep->quarantine, dir, path, reason);
}

void sweep_list(struct sweep *sweep, const char *op, const char *path, const char *what)
{
    char shown[PATH_MAX];
    if (sweep->listed++ < MOST_LISTED && !sweep->quiet)
        notice("%s %s", what, text_escape(shown, sizeof shown, path, strlen(path)));
    recorder_add(
        &sweep->quarantine->log,
        &(struct event){.kind = EVENT_FILE, .verdict = VERDICT_ALLOW, .op = op, .path = path});
}

void sweep_finish(const struct sweep *sweep)
{
    if (sweep->listed > MOST_LISTED && !sweep->quiet)
        notice("and %zu more, in %s", sweep->listed - MOST_LISTED, sweep->quarantine->log.log_path);
}
