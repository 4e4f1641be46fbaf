#include "cli/overlay_changes.h"

#include "base/checked_stat.h"
#include "base/exit_status.h"
#include "cli/held_changes.h"
#include "files/apply/baseline.h"
#include "files/file_planner.h"
#include "files/git/layout.h"
#include "files/git/repository_parts.h"
#include "files/held/paths.h"

#include <stdio.h>
#include <string.h>

bool review_select(struct review *review, const struct invocation *invocation, struct error *err)
{
    *review = (struct review){
        .config = &invocation->config, .layer.lock = -1, .changes = {.upper = -1, .workspace = -1}};
    for (char **word = invocation->rest; *word; word++) {
        char path[PATH_MAX];
        if (!project_absolute_path(&invocation->project, *word, path, err))
            return false;
        path_normalise(path);
        if (!strings_add(&review->selection, path))
            return fail_memory(err);
    }
    return true;
}

bool review_open(struct review *review, const struct invocation *invocation, struct error *err)
{
    return review_select(review, invocation, err) &&
           layer_take_workspace(&review->layer, &invocation->project, err) &&
           file_plan_protect_only(&review->files, &invocation->config, &invocation->project, err);
}

bool review_open_mounted(struct review *review, const struct invocation *invocation,
                         struct error *err)
{
    return review_select(review, invocation, err) &&
           (path_join(review->layer.path, invocation->project.folder, LAYER_OF_WORKSPACE) ||
            fail_errno(err, "cannot use %s", invocation->project.folder)) &&
           file_plan_protect_only(&review->files, &invocation->config, &invocation->project, err);
}

/* The search stops at a depth, but a repository below that runs its hooks too. */
static bool protect_repositories_above_changes(struct review *review, struct error *err)
{
    struct protection *protection = &review->files.protection;
    const char *workspace = review->files.project->workspace;
    struct map seen = {0};
    for (size_t i = 0; i < review->changes.count; i++) {
        char folder[PATH_MAX];
        bool fits = path_join(folder, workspace, review->changes.items[i].path);
        while (fits && path_to_parent(folder) && strlen(folder) > strlen(workspace) &&
               !map_get(&seen, span_of(folder))) {
            git_layout_protect(protection, folder);
            (void)!map_add(&seen, span_of(folder), &seen); /* else it is looked at again */
        }
    }
    map_clear(&seen, NULL);
    return !protection->failure.text[0] || fail(err, "%s", protection->failure.text);
}

bool review_read(struct review *review, struct error *err)
{
    unsigned looks = checked_count();
    changes_clear(&review->changes);
    return changes_read(&review->changes, &review->layer, review->files.project->workspace, err) &&
           protect_repositories_above_changes(review, err) &&
           baseline_find_conflicts(&review->changes, &review->layer, err) &&
           (checked_answered_since(looks) || fail_errno(err, "cannot examine all the changes"));
}

/* A new folder above a selected path has to come along. */
bool review_selects(const struct review *review, const struct change *change)
{
    char path[PATH_MAX];
    if (!review->selection.count ||
        !path_join(path, review->files.project->workspace, change->path))
        return !review->selection.count;
    for (size_t i = 0;
         change->kind == CHANGE_ADDED && S_ISDIR(change->new_mode) && i < review->selection.count;
         i++)
        if (path_is_within(review->selection.items[i], path))
            return true;
    return path_is_within_any(path, &review->selection);
}

static bool is_held(const struct review *review, const char *path)
{
    char root[PATH_MAX];
    return held_paths_find_root(&review->files.protection, path, root) &&
           !strings_contain(&review->files.protection.git_configs, root);
}

/* A link or file in the place of a folder would decide what the protected names in it lead to. */
static bool protects(const struct review *review, const struct change *change, bool is_named)
{
    const struct protection *protection = &review->files.protection;
    char path[PATH_MAX];
    if (!path_join(path, review->files.project->workspace, change->path) ||
        (protection_covering(protection, path) && !(is_named && is_held(review, path))) ||
        (!protection_is_lifted(protection, path) && repository_parts_arm(&review->changes, change)))
        return true;
    for (size_t i = 0;
         change->new_mode && !S_ISDIR(change->new_mode) && i < protection->absent.count; i++)
        if (path_is_within(protection->absent.items[i], path) &&
            strcmp(protection->absent.items[i], path) != 0)
            return true;
    return false;
}

/* As for the held changes of other runs, naming one is what takes it over. */
bool review_protects(const struct review *review, const struct change *change)
{
    const struct project *project = review->files.project;
    char path[PATH_MAX];
    return !path_join(path, project->workspace, change->path) ||
           protects(review, change, held_review_names(project, &review->selection, path));
}

bool review_yields_to_naming(const struct review *review, const struct change *change)
{
    return !protects(review, change, true);
}

void review_print(const struct change *change, const char *remark)
{
    char shown[PATH_MAX];
    bool is_folder = S_ISDIR(change->new_mode ? change->new_mode : change->old_mode);
    printf("%c %s%s", "AMD"[change->kind],
           text_escape(shown, sizeof shown, change->path, strlen(change->path)),
           is_folder ? "/" : "");
    if (change->kind == CHANGE_MODIFIED && change->old_mode != change->new_mode)
        printf(" (mode %o to %o)", change->old_mode, change->new_mode);
    printf(remark ? " (%s)\n" : "%s\n", remark ? remark : "");
}

int review_close(struct review *review, int status, const struct error *failure)
{
    if (failure)
        notice("%s", failure->text);
    changes_clear(&review->changes);
    file_plan_clear(&review->files);
    strings_clear(&review->selection);
    layer_release(&review->layer);
    return failure ? EXIT_REFUSED : status;
}
