#include "files/held/git.h"

#include "base/fd.h"
#include "files/held/excludes.h"
#include "files/held/host.h"
#include "files/held/passing.h"
#include "files/held/staged.h"
#include "files/held/warning.h"

#include <string.h>

enum {
    RENAME_MS = 500 /* from the answer to a call until it has certainly done its work */
};

/* Stamps, which save reading the index and the files again. */
struct followed {
    uint64_t when_refreshed; /* of the index and the jail's version */
    uint64_t when_unchanged; /* of the jail's version, when that was the host's */
};

static struct followed *find_followed(struct held_git *git, const char *root)
{
    struct followed *followed = map_get(&git->followed, span_of(root));
    if (!followed && (followed = calloc(1, sizeof *followed)) &&
        !map_add(&git->followed, span_of(root), followed)) {
        free(followed);
        return NULL;
    }
    return followed;
}

static uint64_t stamp_copy(const struct held_git *git, const char *root)
{
    char source[PATH_MAX];
    return snapshot_stamp(git->run->store.folder, held_view_name_copy(root, source));
}

/* Those that git can track, and that this jail sees. */
static void list_roots(const struct held_git *git, struct strings *roots)
{
    (void)!held_store_list(&git->run->store, roots); /* the next time, then */
    for (size_t i = roots->count; i-- > 0;)
        if (!held_run_holds(git->run, roots->items[i]) ||
            strings_contain(&git->run->files->protection.git_configs, roots->items[i]))
            strings_remove(roots, i);
}

static void refresh_index(struct held_git *git, const struct held_copy *copy)
{
    struct followed *followed = find_followed(git, copy->root);
    uint64_t of_index = held_index_stamp(copy->root);
    uint64_t of_copy = stamp_copy(git, copy->root);
    uint64_t stamp = of_index && of_copy ? 31 * of_index + of_copy : 0;
    if (!followed || (stamp && stamp == followed->when_refreshed))
        return;
    followed->when_refreshed = stamp;
    AUTO_HELD_INDEX struct held_index index;
    if (held_index_open(&index, copy->root) && held_run_can_write_index(git->run, &index))
        held_index_refresh(&index, copy->folder, HELD_JAIL);
}

/* Ignoring does nothing for a tracked file, and git would commit it empty. */
static bool take_away_if_tracked(const struct held_copy *copy, struct held_versions *versions,
                                 void *context)
{
    struct held_git *git = context;
    AUTO_HELD_INDEX struct held_index index;
    const struct snapshot_item *file = snapshot_file(&versions->base, "");
    char shown[PATH_MAX];
    if (held_index_open(&index, copy->root) && held_index_lists(&index, "") && file &&
        S_ISREG(file->mode) && !held_jail_mode(copy) && held_host_look(copy) == HOST_PRESENT &&
        held_placing_take_away(&git->run->placing, copy, file))
        notice("the jail has removed %s, so yours is away until the last jail ends\n"
               "  it is kept as %s/" HELD_FOLDER "/%s/" HELD_OUTSIDE,
               text_escape(shown, sizeof shown, copy->root, strlen(copy->root)),
               copy->store->project_folder, copy->key);
    return true;
}

static bool looks_empty(const struct held_copy *copy)
{
    struct stat status;
    return !held_jail_mode(copy) && held_host_look(copy) == HOST_PRESENT &&
           fstatat(copy->folder, HELD_JAIL, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISREG(status.st_mode);
}

static void prepare_copy(struct held_git *git, const char *root, struct strings *removed)
{
    AUTO_HELD_COPY struct held_copy copy;
    if (!held_copy_open(&copy, &git->run->store, root, false) || copy.has_moved ||
        !held_run_is_shown(git->run, root))
        return;
    if (!looks_empty(&copy)) {
        refresh_index(git, &copy);
        return;
    }
    held_run_visit(git->run, root, take_away_if_tracked, git);
    if (looks_empty(&copy))
        (void)!strings_add(removed, root);
}

void held_git_start(struct held_git *git)
{
    struct held_run *run = git->run;
    AUTO_STRINGS struct strings roots = {0};
    AUTO_STRINGS struct strings removed = {0};
    run->has_seen_git = true;
    held_run_refresh(run);
    list_roots(git, &roots);
    for (size_t i = 0; i < roots.count; i++)
        prepare_copy(git, roots.items[i], &removed);
    if ((removed.count || git->excludes.count) && held_store_lock(&run->store)) {
        held_excludes_show(&run->view, run->files, &removed, &git->excludes);
        held_store_unlock(&run->store);
    }
}

/* What the jail's own git takes back must not look like the user's doing. */
static void forget_staged(struct held_git *git)
{
    AUTO_STRINGS struct strings roots = {0};
    list_roots(git, &roots);
    for (size_t i = 0; i < roots.count; i++) {
        AUTO_HELD_COPY struct held_copy copy;
        (void)!(held_copy_open(&copy, &git->run->store, roots.items[i], false) &&
                held_copy_mark(&copy, HELD_STAGED, false));
    }
}

static void uncover_exclude(struct held_git *git, const char *path)
{
    if (path && strings_contain(&git->excludes, path) && held_store_lock(&git->run->store)) {
        held_excludes_uncover(&git->run->view, path);
        held_store_unlock(&git->run->store);
    }
}

void held_git_hear(struct held_git *git, const char *path, const char *target)
{
    uncover_exclude(git, path);
    uncover_exclude(git, target);
    if (!target && (text_ends_with(path, "/index.lock") || text_ends_with(path, "/config.lock")))
        held_run_refresh(git->run); /* for libraries, which start no git */
    if (!target || !text_ends_with(path, ".lock"))
        return;
    bool is_index = text_ends_with(target, "/index");
    if (!is_index && !text_ends_with(target, "/HEAD") && !strstr(target, "/refs/heads/"))
        return;
    if (is_index)
        forget_staged(git);
    git->run->has_seen_git = true;
    text_format(git->lock, sizeof git->lock, "%s", path);
    git->lock_deadline = time_monotonic_ms() + RENAME_MS;
}

static bool follow_copy(const struct held_copy *copy, struct held_versions *versions, void *context)
{
    struct held_git *git = context;
    struct held_run *run = git->run;
    AUTO_HELD_INDEX struct held_index index = {.folder = -1};
    const struct held_passing passing = {run->files, run->log, false, &index, &git->refused};
    if (copy->has_moved || !held_versions_differ(versions) || !held_index_open(&index, copy->root))
        return true;
    if (held_passing_try(&passing, copy, versions) &&
        !held_sync(copy, held_run_losses(run), versions))
        return false;
    held_staged_note(copy, &index, &versions->base, &versions->jail);
    if (!strings_contain(&git->at_risk, copy->root))
        (void)!strings_add(&git->at_risk, copy->root);
    return true;
}

static bool follow_and_stamp(const struct held_copy *copy, struct held_versions *versions,
                             void *context)
{
    struct held_git *git = context;
    struct followed *followed = find_followed(git, copy->root);
    bool is_followed = versions->jail_is_unreadable || follow_copy(copy, versions, git);
    if (followed)
        followed->when_unchanged = held_versions_differ(versions) ? 0 : stamp_copy(git, copy->root);
    return is_followed;
}

void held_git_catch_up(struct held_git *git)
{
    if (!git->lock[0] || (faccessat(git->run->view.jail_root, git->lock + 1, F_OK, 0) == 0 &&
                          time_monotonic_ms() < git->lock_deadline))
        return;
    git->lock[0] = '\0';
    held_run_finish_removal(git->run);
    AUTO_STRINGS struct strings roots = {0};
    list_roots(git, &roots);
    for (size_t i = 0; i < roots.count; i++) {
        const struct followed *followed = map_get(&git->followed, span_of(roots.items[i]));
        if (!followed || !followed->when_unchanged ||
            followed->when_unchanged != stamp_copy(git, roots.items[i]))
            held_run_visit(git->run, roots.items[i], follow_and_stamp, git);
    }
}

static bool warn_of_copy(const struct held_copy *copy, struct held_versions *versions,
                         void *context)
{
    struct held_git *git = context;
    AUTO_HELD_INDEX struct held_index index;
    AUTO_STRINGS struct strings paths = {0};
    if (held_index_open(&index, copy->root) && !versions->jail_is_unreadable)
        held_warning_find(copy, &index, versions, &paths);
    for (size_t i = paths.count; i-- > 0;)
        if (strings_contain(&git->warned, paths.items[i]) ||
            !strings_add(&git->warned, paths.items[i]))
            strings_remove(&paths, i);
    held_warning_print(git->run->files->project, &paths);
    return true;
}

void held_git_warn(struct held_git *git)
{
    if (git->lock[0] || time_monotonic_ms() < git->lock_deadline)
        return; /* git is busy, and may be passing through */
    for (size_t i = 0; i < git->at_risk.count; i++)
        held_run_visit(git->run, git->at_risk.items[i], warn_of_copy, git);
    strings_clear(&git->at_risk);
}

void held_git_clear(struct held_git *git)
{
    map_clear(&git->followed, free);
    map_clear(&git->refused, NULL);
    strings_clear(&git->excludes);
    strings_clear(&git->at_risk);
    strings_clear(&git->warned);
}
