#include "files/sweep/hook_targets.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/folder.h"
#include "conf/values.h"
#include "files/git/layout.h"

#include <errno.h>
#include <string.h>

/* From githooks(5). */
static const char hook_names[] =
    "applypatch-msg,commit-msg,fsmonitor-watchman,p4-changelist,p4-post-changelist,p4-pre-submit,"
    "p4-prepare-changelist,post-applypatch,post-checkout,post-commit,post-index-change,post-merge,"
    "post-receive,post-rewrite,post-update,pre-applypatch,pre-auto-gc,pre-commit,pre-merge-commit,"
    "pre-push,pre-rebase,pre-receive,prepare-commit-msg,proc-receive,push-to-checkout,"
    "reference-transaction,sendemail-validate,update";

static bool has_sibling(const char *path, const char *name)
{
    char sibling[PATH_MAX];
    return text_format(sibling, PATH_MAX, "%s", path) && path_to_parent(sibling) &&
           path_append(sibling, name) && checked_lstat(sibling, &(struct stat){0}) == 0;
}

/* sweep/repository.h has dealt with these. */
static bool is_git_folders_own(const char *path)
{
    const char *name = path_basename(path);
    return value_lists(".git,commondir,gitdir", name) ||
           (value_lists("config,config.worktree,hooks", name) &&
            (has_sibling(path, "commondir") ||
             (has_sibling(path, "objects") && has_sibling(path, "refs"))));
}

/* Below the top of its work tree, since moving a whole repository changes nothing in it. */
static bool is_in_moved_folder(const struct sweep *sweep, const char *path)
{
    char folder[PATH_MAX];
    text_format(folder, sizeof folder, "%s", path);
    while (sweep->authorship && !has_sibling(folder, ".git") && path_to_parent(folder) &&
           path_is_within_any(folder, &sweep->trees->now))
        if (asked_names_have(&sweep->authorship->asked, ASKED_TO_MOVE_FOLDER,
                             path_basename(folder)) &&
            sweep_is_fresh(sweep, AT_FDCWD, folder))
            return true;
    return false;
}

static bool was_asked_for(const struct sweep *sweep, int dir, const char *name)
{
    const struct asked_names *asked = &sweep->authorship->asked;
    return asked_names_have(asked, ASKED_TO_WRITE, name) ||
           (asked_names_have(asked, ASKED_TO_CHANGE_MODE, name) &&
            checked_access_at(dir, name, X_OK) == 0);
}

static void check_file(struct sweep *sweep, int dir, const char *path, bool is_obeyed)
{
    const char *name = path_basename(path);
    if (sweep_is_covered(sweep, path))
        return;
    bool is_moved = is_in_moved_folder(sweep, path);
    if (!sweep_is_suspect(sweep, dir, path, is_moved))
        return;
    enum author author = is_moved || !sweep->authorship || was_asked_for(sweep, dir, name)
                             ? AUTHOR_JAIL
                             : authorship_judge(sweep->authorship, dir, name);
    if (is_obeyed)
        sweep_remove(
            sweep, dir, path, author,
            "git would run or obey it outside the jail, and the launch did not protect it");
    else if (author != AUTHOR_USER)
        sweep_list(sweep, "write", path, "a git hook outside the jail may use the changed");
}

/* All that husky keeps in _ is part of its hooks. */
static void check_hooks_in(struct sweep *sweep, DIR *hooks, const char *folder)
{
    char path[PATH_MAX];
    for (struct folder_entry entry; folder_next(hooks, &entry);)
        if (entry.type != DT_DIR && !strstr(entry.name, ".moved-aside-") &&
            path_join(path, folder, entry.name))
            check_file(sweep, dirfd(hooks), path,
                       value_lists(hook_names, entry.name) ||
                           (text_ends_with(folder, "/_") && entry.name[0] != '.'));
}

static void check_target(struct sweep *sweep, const char *path)
{
    AUTO_CLOSE int parent = folder_open_parent(AT_FDCWD, path);
    AUTO_FOLDER DIR *hooks = parent < 0 ? NULL : folder_open(parent, path_basename(path));
    if (hooks)
        check_hooks_in(sweep, hooks, path);
    else if (errno == ENOTDIR || errno == ELOOP)
        check_file(sweep, parent, path, true);
}

/* Of an overlay, only the layer holds what the jail wrote. */
static bool is_swept(const struct sweep *sweep, const char *path)
{
    return sweep->authorship ? path_is_within_any(path, &sweep->trees->now)
                             : path_is_within(path, sweep->trees->now.items[0]);
}

void sweep_hook_targets(struct sweep *sweep)
{
    struct protection found = {.home = sweep->quarantine->project->home};
    for (size_t i = 0; i < sweep->work_trees.count; i++)
        git_layout_protect(&found, sweep->work_trees.items[i]);
    for (size_t i = 0; i < sweep->bare_folders.count; i++)
        git_layout_protect_bare(&found, sweep->bare_folders.items[i]);
    if (found.failure.text[0]) {
        notice("warning: cannot check what git would run: %s", found.failure.text);
        sweep->quarantine->failed = true;
    }
    for (size_t i = 0; i < found.present.count; i++) {
        const char *path = found.present.items[i];
        if (is_swept(sweep, path) && !is_git_folders_own(path))
            check_target(sweep, path);
    }
    protection_clear(&found);
    strings_clear(&sweep->work_trees);
    strings_clear(&sweep->bare_folders);
}
