#include "files/held/exit.h"

#include "base/atomic_file.h"
#include "base/digest.h"
#include "base/fd.h"
#include "base/folder.h"
#include "files/held/host.h"
#include "files/held/passing.h"
#include "files/held/paths.h"
#include "files/held/staged.h"
#include "files/held/warning.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>

enum {
    MOST_LISTED = 20
};

struct settlement {
    struct held_run *run;
    bool is_alone;
    size_t held_count;
    bool has_moved;
    struct strings at_risk;
};

/* The copy of a folder stays for the next launch, unless its empty folders would mislead. */
void held_exit_drop_if_unused(const struct held_copy *copy, const struct held_versions *versions)
{
    bool is_reusable = versions->base.count && versions->base.count == versions->jail.count &&
                       S_ISDIR(versions->base.items[0].mode);
    for (size_t i = 0; is_reusable && i < versions->base.count; i++)
        is_reusable = !strcmp(versions->base.items[i].path, versions->jail.items[i].path);
    if (!is_reusable && !held_versions_differ(versions) && !held_copy_has(copy, HELD_OUTSIDE))
        (void)!held_copy_delete(copy);
}

static void digest_changes(const struct held_versions *versions, char digest[DIGEST_TEXT_SIZE])
{
    digest[0] = '\0';
    struct snapshot_change change;
    for (size_t at = 0; snapshot_next_change(&versions->base, &versions->jail, &at, &change);) {
        char head[DIGEST_TEXT_SIZE + PATH_MAX];
        text_format(head, sizeof head, "%s %o %s", digest, change.new ? change.new->mode : 0,
                    change.path);
        const struct span parts[] = {{head, strlen(head) + 1},
                                     change.new ? change.new->content : span_of("")};
        digest_text(parts, COUNT_OF(parts), digest);
    }
}

/* Notes that these changes have got as far as the mark, and says whether they had before. */
static bool repeat_mark(const struct held_copy *copy, const char *mark,
                        const struct held_versions *versions)
{
    char digest[DIGEST_TEXT_SIZE];
    AUTO_BUFFER struct buffer stored = {0};
    digest_changes(versions, digest);
    if (file_read(copy->folder, mark, &stored) && span_equals(buffer_span(&stored), digest))
        return true;
    (void)!(held_copy_mark(copy, mark, false) &&
            (!digest[0] || file_create(copy->folder, mark, 0600, span_of(digest))));
    return false;
}

static void report_change(struct settlement *settlement, const char *path,
                          struct snapshot_change change, bool is_new)
{
    struct held_run *run = settlement->run;
    const char *relative = path_relative_to(path, run->files->project->directory);
    char shown[PATH_MAX];
    if (settlement->held_count++ < MOST_LISTED && !run->files->quiet)
        notice("held in the jail: %s (%s)",
               text_escape(shown, sizeof shown, relative, strlen(relative)),
               !change.new  ? "deleted"
               : change.old ? "modified"
                            : "added");
    if (is_new)
        recorder_add(&run->log, &(struct event){.kind = EVENT_FILE,
                                                .verdict = VERDICT_DENY,
                                                .op = held_operation(change),
                                                .path = path,
                                                .reason = "held",
                                                .detail = "the change stays in the jail",
                                                .is_announced = true});
}

static void report_changes(struct settlement *settlement, const struct held_copy *copy,
                           const struct held_versions *versions)
{
    bool is_new = !repeat_mark(copy, HELD_REPORTED, versions);
    struct snapshot_change change;
    for (size_t at = 0; snapshot_next_change(&versions->base, &versions->jail, &at, &change);) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "%s%s", copy->root, change.path);
        report_change(settlement, path, change, is_new);
    }
}

/* Searching the history is slow, and would find for the same changes what it found before. */
static bool pass_changes(const struct settlement *settlement, const struct held_copy *copy,
                         const struct held_versions *versions)
{
    const struct held_run *run = settlement->run;
    bool is_final = settlement->is_alone && !held_copy_has(copy, HELD_GIT_CONFIG);
    return held_paths_place(run->files, copy->root) == HELD_IN_STORE &&
           held_versions_differ(versions) &&
           !(is_final && repeat_mark(copy, HELD_SEARCHED, versions)) &&
           held_passing_try(
               &(struct held_passing){run->files, run->log, .is_alone = settlement->is_alone}, copy,
               versions);
}

/* What passed during the run has left the folder itself, for the sake of the mount. */
static bool remove_if_emptied(const struct held_copy *copy, const struct held_versions *versions)
{
    return !held_jail_mode(copy) && versions->base.count == 1 &&
           S_ISDIR(versions->base.items->mode) &&
           snapshot_remove(copy->host, copy->name, versions->base.items);
}

/* From now on, it is git outside that reads the index. */
static void settle_index(struct settlement *settlement, const struct held_copy *copy,
                         const struct held_versions *versions)
{
    const struct held_run *run = settlement->run;
    AUTO_HELD_INDEX struct held_index index = {.folder = -1};
    if (copy->has_moved || held_copy_has(copy, HELD_GIT_CONFIG) ||
        !(run->has_seen_git || held_versions_differ(versions)) ||
        !held_index_open(&index, copy->root))
        return;
    held_staged_note(copy, &index, &versions->base, &versions->jail);
    held_warning_find(copy, &index, versions, &settlement->at_risk);
    if (run->has_seen_git && held_run_can_write_index(run, &index))
        held_index_refresh(&index, copy->host, copy->name);
}

static bool settle_copy(struct settlement *settlement, const char *root)
{
    struct held_run *run = settlement->run;
    struct held_losses losses = held_run_losses(run);
    AUTO_HELD_COPY struct held_copy copy;
    AUTO_HELD_VERSIONS struct held_versions versions = {0};
    if (!held_copy_open(&copy, &run->store, root, false) || !held_run_check_newcomer(run, &copy) ||
        (settlement->is_alone && !held_host_restore(&copy)) ||
        !held_sync(&copy, losses, &versions) ||
        (pass_changes(settlement, &copy, &versions) && !held_sync(&copy, losses, &versions)) ||
        (settlement->is_alone && remove_if_emptied(&copy, &versions) &&
         !held_sync(&copy, losses, &versions)))
        return false;
    settle_index(settlement, &copy, &versions);
    settlement->has_moved |= copy.has_moved && held_versions_differ(&versions);
    report_changes(settlement, &copy, &versions);
    if (!held_versions_differ(&versions))
        (void)!held_copy_mark(&copy, HELD_SEARCHED, false);
    if (settlement->is_alone)
        held_exit_drop_if_unused(&copy, &versions);
    return true;
}

static void warn(const char *root)
{
    char shown[PATH_MAX];
    const char *cause = held_describe_error(errno);
    notice("cannot compare %s with the jail's copy: %s\n  `sandy-net discard PATH` drops the copy",
           text_escape(shown, sizeof shown, root, strlen(root)), cause);
}

/* The supervisor has the same lock, so closing it would not do. False if this run has no store. */
static bool leave_store(const struct held_run *run, int run_lock)
{
    return run->files && run->store.folder >= 0 && flock(run_lock, LOCK_UN) == 0;
}

/* So that the jail can later switch to a branch that the user has had checked out. */
static void remember_hosts_versions(const struct held_run *run)
{
    const struct protection *protection = &run->files->protection;
    for (size_t i = 0; run->has_seen_git && i < protection->present.count; i++) {
        const char *path = protection->present.items[i];
        if (held_run_holds(run, path) && !strings_contain(&protection->git_configs, path))
            held_passing_remember(&run->store, path);
    }
}

static void summarise(const struct settlement *settlement)
{
    const struct file_plan *files = settlement->run->files;
    char shown[PATH_MAX];
    if (settlement->held_count > MOST_LISTED && !files->quiet)
        notice("and %zu more", settlement->held_count - MOST_LISTED);
    if (settlement->held_count && !files->quiet)
        notice("see held changes with `sandy-net diff`, then `apply PATH` or `discard`");
    if (settlement->has_moved)
        notice(
            "warning: a directory was renamed during the run, and its held changes are found only "
            "under its\n  old name. They are kept in %s/" HELD_FOLDER,
            text_escape(shown, sizeof shown, files->project->folder,
                        strlen(files->project->folder)));
    held_warning_print(files->project, &settlement->at_risk);
}

void held_exit_settle(struct held_run *run, int run_lock)
{
    AUTO_STRINGS struct strings roots = {0};
    if (!leave_store(run, run_lock))
        return;
    if (!held_store_lock(&run->store) || !held_store_list(&run->store, &roots))
        notice("cannot read the held changes: %s", strerror(errno));
    AUTO_CLOSE int exclusion = roots.count ? held_store_exclude_jails(&run->store) : -1;
    struct settlement settlement = {run, .is_alone = exclusion >= 0};
    if (roots.count)
        open_trees_locate(&run->trees);
    for (size_t i = 0; i < roots.count; i++)
        if (!settle_copy(&settlement, roots.items[i]))
            warn(roots.items[i]);
    remember_hosts_versions(run);
    if (settlement.is_alone)
        (void)!folder_remove_tree(run->store.folder, HELD_EXCLUDES);
    fd_close(&exclusion);
    held_store_unlock(&run->store);
    summarise(&settlement);
    strings_clear(&settlement.at_risk);
}

void held_exit_abandon(struct held_run *run, int run_lock)
{
    AUTO_STRINGS struct strings roots = {0};
    if (!leave_store(run, run_lock) || !held_store_lock(&run->store))
        return;
    AUTO_CLOSE int exclusion = held_store_exclude_jails(&run->store);
    (void)!held_store_list(&run->store, &roots);
    open_trees_locate(&run->trees);
    for (size_t i = 0; exclusion >= 0 && i < roots.count; i++) {
        AUTO_HELD_COPY struct held_copy copy;
        (void)!(held_copy_open(&copy, &run->store, roots.items[i], false) &&
                held_run_check_newcomer(run, &copy) && held_host_restore(&copy));
    }
    fd_close(&exclusion);
    held_store_unlock(&run->store);
}

bool held_exit_has_left_work(const char *project_folder)
{
    struct held_store store;
    AUTO_STRINGS struct strings roots = {0};
    bool has_work = !held_store_open(&store, project_folder, &(struct error){0}) ||
                    !held_store_list(&store, &roots);
    for (size_t i = 0; !has_work && i < roots.count; i++) {
        AUTO_HELD_COPY struct held_copy copy;
        AUTO_HELD_VERSIONS struct held_versions versions = {0};
        has_work = !held_copy_open(&copy, &store, roots.items[i], false) ||
                   !held_read_versions(&copy, &versions) || held_versions_differ(&versions);
    }
    held_store_close(&store);
    return has_work;
}
