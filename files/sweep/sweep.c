#include "files/sweep/sweep.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/folder.h"
#include "files/folder_cache/cache.h"
#include "files/git/layout.h"
#include "files/held/host.h"
#include "files/protected_names.h"
#include "files/sweep/hook_targets.h"
#include "files/sweep/repository.h"

#include <errno.h>
#include <string.h>

enum {
    LONGEST_FOLDER = PATH_MAX - 2 * NAME_MAX /* leaves room for the path of any hook in it */
};

/* Git needs no right to list a folder, so one that the workload closed is opened again. */
static DIR *open_by_force(struct sweep *sweep, int parent, const char *name, const char *path)
{
    struct stat status;
    if (checked_access_at(parent, name, R_OK | X_OK) < 0 && sweep_is_fresh(sweep, parent, name) &&
        checked_lstat_at(parent, name, &status) == 0 && S_ISDIR(status.st_mode) &&
        !checked_note(fchmodat(parent, name, (status.st_mode & ALLPERMS) | S_IRUSR | S_IXUSR,
                               AT_SYMLINK_NOFOLLOW) == 0))
        return NULL; /* another user's, so not the workload's */
    bool is_too_deep = strlen(path) > LONGEST_FOLDER;
    DIR *folder = is_too_deep ? NULL : folder_open(parent, name);
    if (is_too_deep || (!folder && errno != EACCES && errno != ENOENT && errno != ENOTDIR)) {
        sweep_list(sweep, "unchecked", path, "warning: cannot check for repositories in");
        sweep->quarantine->failed = true;
    }
    return folder;
}

/* A rename can bring in a whole folder, without a call for each name in it. */
static bool remove_if_new_match(struct sweep *sweep, int dir, const char *folder, const char *name)
{
    char path[PATH_MAX];
    char at_launch[PATH_MAX];
    return protection_has_globs(sweep->protection) && path_join(path, folder, name) &&
           protection_is_new_match(sweep->protection,
                                   open_trees_path_at_launch(sweep->trees, path, at_launch)) &&
           !held_host_is_own(sweep->quarantine->project->folder, at_launch, dir) &&
           sweep_remove(sweep, dir, path,
                        sweep_is_moved_in(sweep, path)
                            ? AUTHOR_JAIL
                            : authorship_judge(sweep->authorship, dir, name),
                        "it matches a protected glob and appeared during the run");
}

/* An overlay's layer has parts of the host's repositories, which `apply` knows. */
static void note_repository(struct sweep *sweep, int dir, const char *path, bool has_git,
                            bool is_bare)
{
    if (has_git && (sweep->authorship || checked_access_at(dir, ".git/config", F_OK) == 0))
        checked_note(strings_add(&sweep->work_trees, path));
    if (is_bare)
        checked_note(strings_add(&sweep->bare_folders, path));
}

/* The cache leaves out a folder unless is_plain_entry there knows what this looks for. */
static void sweep_folder(struct sweep *sweep, struct folder_cache *cache, int parent,
                         const char *name, char *path)
{
    if (folder_cache_skip(cache, path, NULL))
        return;
    AUTO_FOLDER DIR *folder = open_by_force(sweep, parent, name, path);
    unsigned signs = 0;
    bool has_git = false;
    size_t length = strlen(path);
    struct folder_visit visit = folder_cache_enter(cache, folder, path);
    for (struct folder_entry entry; folder_cache_next(&visit, &entry); path[length] = '\0') {
        if (remove_if_new_match(sweep, dirfd(folder), path, entry.name))
            continue;
        signs |= git_layout_sign(entry.name);
        has_git |= !strcmp(entry.name, ".git");
        if (entry.type != DT_DIR &&
            (!strcmp(entry.name, ".git") || !strcmp(entry.name, "commondir")))
            sweep_redirection(sweep, dirfd(folder), path, entry.name);
        bool is_protected = protected_name_find(path, entry.name, "");
        if ((entry.type != DT_DIR && !is_protected) || !path_append(path, entry.name))
            continue;
        if (is_protected && sweep_is_suspect(sweep, dirfd(folder), path, false))
            sweep_list(sweep, "create", path, "programs outside the jail may obey the new");
        if (entry.type == DT_DIR)
            sweep_folder(sweep, cache, dirfd(folder), entry.name, path);
    }
    if (folder && ((signs & GIT_SIGNS_OF_STORE) == GIT_SIGNS_OF_STORE || !strcmp(name, ".git")))
        sweep_repository(sweep, dirfd(folder), path, signs == GIT_SIGNS_OF_REPOSITORY);
    if (folder)
        note_repository(sweep, dirfd(folder), path, has_git,
                        signs == GIT_SIGNS_OF_REPOSITORY && strcmp(name, ".git") != 0);
}

void sweep_tree(struct sweep *sweep, const char *tree)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s", tree);
    /* Any name can match a glob. And the tree of an overlay is swept only once. */
    struct folder_cache cache = {0};
    if (sweep->authorship && !protection_has_globs(sweep->protection))
        folder_cache_open(&cache, sweep->quarantine->project->folder,
                          (struct folder_search){tree, "exit", .lists_links = false});
    sweep_folder(sweep, &cache, AT_FDCWD, tree, path);
    folder_cache_close(&cache, true);
    sweep_hook_targets(sweep);
}

static void list_fresh(struct sweep *sweep, int parent, const char *name, char *path)
{
    if (sweep_is_fresh(sweep, parent, name))
        sweep_list(sweep, "write", path, "changed under --unprotect:");
    AUTO_FOLDER DIR *folder = folder_open(parent, name);
    size_t length = strlen(path);
    for (struct folder_entry entry; folder_next(folder, &entry); path[length] = '\0')
        if (path_append(path, entry.name))
            list_fresh(sweep, dirfd(folder), entry.name, path);
}

void sweep_list_changes(struct sweep *sweep, const char *path, bool existed)
{
    char copy[PATH_MAX];
    text_format(copy, sizeof copy, "%s", path);
    if (existed && checked_lstat(path, &(struct stat){0}) < 0)
        sweep_list(sweep, "remove", path, "removed under --unprotect:");
    list_fresh(sweep, AT_FDCWD, path, copy);
}
