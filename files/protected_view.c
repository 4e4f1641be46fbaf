#include "files/protected_view.h"

#include "audit/logfile.h"
#include "base/checked_stat.h"
#include "conf/values.h"
#include "files/git/former_remotes.h"
#include "files/git/layout.h"
#include "files/held/link_targets.h"
#include "files/held/paths.h"
#include "files/protection_search.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static void search_existing(struct file_plan *files, const struct config *config, const char *tree)
{
    struct protection *protection = &files->protection;
    char path[PATH_MAX];
    const struct protected_name *known = protected_name_at(tree, protection->home);
    if (known && strcmp(tree, files->project->workspace) != 0)
        protection_add_as(protection, tree, known->class);
    /* A repository above may keep its hooks in here, or this may be part of its git folder. */
    for (text_format(path, sizeof path, "%s", tree); path_to_parent(path);)
        git_layout_protect(protection, path);
    if (checked_is_folder(tree))
        protection_search(protection, tree,
                          value_number(config_value(config, OPTION_SEARCH_DEPTH)));
}

static void search_tree(struct file_plan *files, const struct config *config, const char *tree)
{
    search_existing(files, config, tree);
    if (checked_is_folder(tree))
        protection_add_top(&files->protection, tree, true);
}

/* One that adds nothing is no tree of its own, but may lie deeper than the search of that goes. */
static void search_inner_writes(struct file_plan *files, const struct config *config,
                                const struct strings *writes)
{
    for (size_t i = 0; i < writes->count; i++) {
        char real[PATH_MAX];
        if (checked_realpath(writes->items[i], real) && !strings_contain(&files->trees, real) &&
            path_is_within_any(real, &files->trees))
            search_existing(files, config, real);
    }
}

static void add_given(struct protection *protection, const struct given_paths *given,
                      enum option_id option, enum protection_class class)
{
    const struct strings *globs = &given->globs[option];
    for (size_t i = 0; i < given->of[option].count; i++)
        protection_add_as(protection, given->of[option].items[i], class);
    for (size_t i = 0; i < globs->count; i += 2)
        protection_add_glob(protection, globs->items[i], globs->items[i + 1], class);
}

bool protected_view_find(struct file_plan *files, const struct config *config,
                         const struct given_paths *given, bool whole_workspace, struct error *err)
{
    struct protection *protection = &files->protection;
    const struct strings *lifted = &given->of[OPTION_UNPROTECT];
    for (size_t i = 0; i < lifted->count; i++) {
        char real[PATH_MAX];
        if (!project_check_links(files->project, lifted->items[i], &files->trees, err))
            return fail_within(err, "--unprotect");
        if (!path_resolve(lifted->items[i], real, NULL) && errno != ENOENT)
            return fail_errno(err, "--unprotect %s", lifted->items[i]);
        if (!strings_add(&protection->lifted, real))
            return fail_memory(err);
    }
    if (whole_workspace)
        search_tree(files, config, files->project->workspace);
    for (size_t i = 0; i < files->trees.count; i++)
        search_tree(files, config, files->trees.items[i]);
    search_inner_writes(files, config, &given->of[OPTION_WRITE]);
    /* The user will go on working in this subfolder, however deep it lies. */
    if (strcmp(files->project->directory, files->project->workspace) != 0)
        search_tree(files, config, files->project->directory);
    char git_settings[PATH_MAX];
    if (files->project->home[0] &&
        path_join(git_settings, files->project->home, ".config/git/config")) {
        protection_add_top(protection, files->project->home, false);
        protection_add(protection, git_settings);
    }
    add_given(protection, given, OPTION_PROTECT, CLASS_LOCKED);
    add_given(protection, given, OPTION_HOLD, CLASS_HELD);
    held_link_targets_add(files, whole_workspace);
    if (!former_remotes_protect(files, err))
        return false;
    *err = protection->failure;
    return !err->text[0];
}

static bool protect_path(struct view *view, const char *path, struct error *err)
{
    const struct view_entry *holder = view_at(view, path);
    struct view_entry entry = {VIEW_READ, path, .rank = RANK_FIXED, .is_protected = true,
                               .is_optional = holder->is_home};
    return (holder->kind != VIEW_WRITE && holder->kind != VIEW_LAYER) || holder->is_own_copy ||
           view_put(view, entry, err);
}

static bool is_held_by_layer(const struct file_plan *files, const char *path)
{
    return view_at(&files->view, path)->kind == VIEW_LAYER &&
           held_paths_place(files, path) == HELD_IN_LAYER;
}

/* Protection beats any --write below it, and only --unprotect opens part of a protected folder. */
static bool apply_protection(struct file_plan *files, struct error *err)
{
    const struct protection *protection = &files->protection;
    struct view *view = &files->view;
    AUTO_STRINGS struct strings reopened = {0};
    for (size_t i = 0; i < protection->lifted.count; i++) {
        const char *path = protection->lifted.items[i];
        if (view_at(view, path)->kind == VIEW_WRITE && !strings_add(&reopened, path))
            return fail_memory(err);
    }
    for (size_t i = 0; i < files->trees.count; i++)
        if (protection_covering(protection, files->trees.items[i]) &&
            !protect_path(view, files->trees.items[i], err))
            return false;
    for (size_t i = 0; i < protection->present.count; i++)
        if (!is_held_by_layer(files, protection->present.items[i]) &&
            !protect_path(view, protection->present.items[i], err))
            return false;
    for (size_t i = 0; i < reopened.count; i++) {
        const struct view_entry *holder = view_at(view, reopened.items[i]);
        if (holder->is_protected && checked_access(reopened.items[i], F_OK) < 0)
            return fail(err, "--unprotect %s: it cannot be created unless %s is unprotected",
                        reopened.items[i], holder->path);
        if (holder->is_protected &&
            !view_put(view, (struct view_entry){VIEW_WRITE, reopened.items[i], .rank = RANK_FIXED},
                      err))
            return false;
    }
    return true;
}

/* The names that rotation and the readers use, so that no earlier history can be made up. */
static void guard_rotated_logs(struct file_plan *files, const struct config *config,
                               const char *log)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s", log);
    files->holds_audit_log = path_to_parent(path) && view_writes_host(view_at(&files->view, path));
    unsigned kept = value_number(config_value(config, OPTION_LOG_KEEP));
    for (unsigned age = 1, gaps = 0;
         files->holds_audit_log && gaps < LOGFILE_MOST_GAPS && logfile_name(path, log, age);
         age++) {
        gaps += age > kept && checked_access(path, F_OK) < 0;
        protection_add(&files->protection, path);
    }
}

/* Not even --unprotect lifts this. */
static bool protect_audit_log(struct file_plan *files, const char *path, struct error *err)
{
    char real[PATH_MAX];
    return !checked_realpath(path, real) || protect_path(&files->view, real, err);
}

bool protected_view_apply(struct file_plan *files, const struct file_inputs *inputs,
                          const struct given_paths *given, struct error *err)
{
    const char *audit_log = inputs->audit_log ? inputs->audit_log : "";
    if (audit_log[0] == '/')
        guard_rotated_logs(files, inputs->config, audit_log);
    return protected_view_find(files, inputs->config, given, files->is_overlaid, err) &&
           apply_protection(files, err) && protect_audit_log(files, audit_log, err);
}

bool protected_view_pin_parents(struct file_plan *files, struct error *err)
{
    struct view *view = &files->view;
    view_sort(view);
    for (size_t i = 0; i < view->count; i++)
        if (view->entries[i]->kind != VIEW_LINK &&
            !view_pin_parents(view, view->entries[i]->path, err))
            return false;
    for (size_t i = 0; i < files->protection.absent.count; i++) {
        const char *path = files->protection.absent.items[i];
        size_t folder_length = (size_t)(path_basename(path) - path);
        bool is_pinned = i && !strncmp(path, files->protection.absent.items[i - 1], folder_length);
        if (!is_pinned && !view_pin_parents(view, path, err))
            return false;
        const struct view_entry *holder = view_at(view, path);
        if (holder->kind == VIEW_WRITE && !holder->is_own_copy &&
            !strings_add(&files->guarded, path))
            return fail_memory(err);
    }
    view_sort(view);
    return true;
}
