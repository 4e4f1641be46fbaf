#include "files/file_planner.h"

#include "base/checked_stat.h"
#include "conf/values.h"
#include "files/admin_paths.h"
#include "files/agent/planner.h"
#include "files/devices.h"
#include "files/entered.h"
#include "files/git/layout.h"
#include "files/given_paths.h"
#include "files/gpg_agent.h"
#include "files/hidden_tracked.h"
#include "files/inspection_files.h"
#include "files/level.h"
#include "files/no_watch.h"
#include "files/protected_view.h"
#include "files/search_path.h"
#include "files/secrets/agent_secrets.h"
#include "files/secrets/credentials.h"
#include "files/secrets/private_home.h"
#include "files/secrets/settings_copies.h"
#include "files/sockets.h"
#include "files/ssh_keys.h"
#include "files/system_files.h"
#include "files/view_links.h"

#include <string.h>

static bool add_tree(struct file_plan *files, const char *path, struct error *err)
{
    return view_put(&files->view, (struct view_entry){VIEW_WRITE, path, .rank = RANK_LEVEL}, err) &&
           (strings_add(&files->trees, path) || fail_memory(err));
}

static bool add_overlay(struct file_plan *files, const char *layer, struct error *err)
{
    files->is_overlaid = true;
    return view_put(&files->view,
                    (struct view_entry){VIEW_LAYER, files->project->workspace, span_of(layer),
                                        .rank = RANK_USER},
                    err);
}

static bool is_too_wide(const struct project *project)
{
    const char *path = project->workspace;
    return !path[1] || (project->home[0] && path_is_within(project->home, path)) ||
           path_is_within(path, "/proc") || path_is_within(path, "/sys") || !strcmp(path, "/dev") ||
           !strcmp(path, "/run");
}

/* Of a linked work tree or a submodule. The private and paranoid levels would leave it out. */
static bool show_git_folder(struct file_plan *files, struct error *err)
{
    char outside[PATH_MAX];
    return !git_layout_outside_folder(files->project->workspace, outside) ||
           view_shows_host(view_at(&files->view, outside)) ||
           view_put(&files->view, (struct view_entry){VIEW_READ, outside, .rank = RANK_LEVEL}, err);
}

static bool add_workspace(struct file_plan *files, const struct file_inputs *inputs,
                          const struct strings *writes, struct error *err)
{
    const char *workspace = files->project->workspace;
    bool is_read_only = config_flag(inputs->config, OPTION_READ_ONLY);
    if (config_flag(inputs->config, OPTION_OVERLAY) && is_read_only)
        return fail(err, "--overlay and --read-only contradict each other");
    if (config_flag(inputs->config, OPTION_OVERLAY))
        return is_too_wide(files->project)
                   ? fail(err, "--overlay needs a project folder, not %s", workspace)
                   : add_overlay(files, inputs->workspace_layer, err) &&
                         show_git_folder(files, err);
    if (is_read_only || config_flag(inputs->config, OPTION_ONLY_LISTED_WRITES))
        return is_too_wide(files->project) ||
               (view_put(&files->view,
                         (struct view_entry){VIEW_READ, workspace, .rank = RANK_LEVEL}, err) &&
                (!is_read_only || show_git_folder(files, err)));
    if (!is_too_wide(files->project)) {
        char outside[PATH_MAX];
        return add_tree(files, workspace, err) &&
               (!git_layout_outside_folder(workspace, outside) || add_tree(files, outside, err));
    }
    for (size_t i = 0; i < writes->count; i++) {
        char real[PATH_MAX];
        if (checked_realpath(writes->items[i], real) && !strcmp(real, workspace))
            return true;
    }
    return file_plan_add_notice(
        files,
        text_new("%s is too wide for a workspace, so changes there will not reach it\n"
                 "  Start in a project folder, or give --write .",
                 workspace),
        err);
}

static bool add_grants(struct file_plan *files, const struct strings *paths, enum option_id option,
                       struct error *err)
{
    const char *name = option_table[option].name;
    for (size_t i = 0; i < paths->count; i++) {
        char real[PATH_MAX];
        if (!project_check_links(files->project, paths->items[i], &files->trees, err))
            return fail_within(err, "--%s", name);
        if (!checked_realpath(paths->items[i], real))
            return fail_errno(err, "--%s %s", name, paths->items[i]);
        if (path_is_within(real, files->project->state) || path_is_within(real, "/proc") ||
            !strcmp(real, "/dev") || !strcmp(real, "/run"))
            return fail(err, "--%s %s: the jail never sees the host's %s", name, paths->items[i],
                        real);
        bool writes = option == OPTION_WRITE;
        if (writes && files->is_overlaid && path_is_within(real, files->project->workspace))
            continue; /* already writable, and to stay untouched */
        struct view_entry entry = {writes ? VIEW_WRITE : VIEW_READ, paths->items[i],
                                   .rank = RANK_USER};
        if (!view_put_resolved(&files->view, entry, err))
            return false;
    }
    return true;
}

static bool add_write_trees(struct file_plan *files, const struct strings *paths, struct error *err)
{
    for (size_t i = 0; i < paths->count; i++) {
        char real[PATH_MAX];
        if (checked_realpath(paths->items[i], real) && !strings_contain(&files->trees, real) &&
            !(files->is_overlaid && path_is_within(real, files->project->workspace)) &&
            !strings_add(&files->trees, real))
            return fail_memory(err);
    }
    return true;
}

/* As a mount point, such a folder could not be removed, and builds do that to their output. */
static void drop_needless_writes(struct file_plan *files)
{
    for (size_t i = files->trees.count; i-- > 0;) {
        char parent[PATH_MAX];
        const char *tree = files->trees.items[i];
        const struct view_entry *entry = view_at(&files->view, tree);
        text_format(parent, sizeof parent, "%s", tree);
        if (entry->kind != VIEW_WRITE || strcmp(entry->path, tree) != 0 ||
            !strcmp(tree, files->project->workspace) || !path_to_parent(parent))
            continue;
        const struct view_entry *holder = view_at(&files->view, parent);
        if (holder->kind == VIEW_WRITE && !holder->content.length && entry->rank == RANK_USER) {
            map_remove(&files->view.by_path, span_of(tree));
            strings_remove(&files->trees, i);
        }
    }
}

/* What the level shows by the way gives in to whatever the user said of a folder above. */
static void yield_to_user(struct view *view)
{
    for (size_t i = 0; i < view->count; i++) {
        const struct view_entry *entry = view->entries[i];
        char parent[PATH_MAX];
        text_format(parent, sizeof parent, "%s", entry->path);
        bool is_default = (entry->rank == RANK_CONVENIENCE && entry->kind == VIEW_READ) ||
                          entry->is_home || entry->is_fallback;
        if (!is_default || map_get(&view->by_path, span_of(entry->path)) != entry ||
            !path_to_parent(parent))
            continue;
        const struct view_entry *holder = view_at(view, parent);
        if (holder->rank == RANK_USER &&
            (holder->kind != VIEW_READ || !entry->is_home || holder->path[1]))
            map_remove(&view->by_path, span_of(entry->path));
    }
}

/* sandbox-runtime's allowRead: it undoes a hiding, also of the same path, and nothing else. */
static bool reopen(struct file_plan *files, const char *path, const struct view_entry *before,
                   struct error *err)
{
    char real[PATH_MAX];
    if (!project_check_links(files->project, path, &files->trees, err))
        return false;
    if (!before || !checked_realpath(path, real) || path_is_within(real, files->project->state))
        return true;
    /* Such as /bin, a link in a hidden root to a folder that is in view. */
    if (view_at(&files->view, real)->kind != VIEW_HIDE)
        return !view_shows_host(view_at(&files->view, real)) ||
               view_put_resolved(&files->view,
                                 (struct view_entry){VIEW_LINK, path, .is_optional = true}, err);
    map_remove(&files->view.by_path, span_of(real));
    bool was_writable =
        before->kind == VIEW_WRITE || (view_writes_host(before) && !strcmp(before->path, real));
    struct view_entry entry = {was_writable ? before->kind : VIEW_READ, path,
                               was_writable ? before->content : span_of(""), .rank = RANK_USER};
    return view_put_resolved(&files->view, entry, err);
}

static bool reopen_all(struct file_plan *files, const struct strings *paths,
                       const struct view_entry **before, struct error *err)
{
    for (size_t i = 0; i < paths->count; i++)
        if (!reopen(files, paths->items[i], before[i], err))
            return false;
    return true;
}

/* An unapproved project can hide, so no hiding, reopened or not, may end up granting anything. */
static bool hide_and_reopen(struct file_plan *files, const struct file_inputs *inputs,
                            const struct given_paths *given, const struct view_entry **before,
                            struct error *err)
{
    const struct strings *reopened = &given->of[OPTION_REOPEN];
    for (size_t i = 0; i < reopened->count; i++) {
        char real[PATH_MAX];
        before[i] = checked_realpath(reopened->items[i], real) ? view_at(&files->view, real) : NULL;
    }
    for (size_t i = 0; i < given->of[OPTION_HIDE].count; i++)
        if (!file_plan_hide(files, given->of[OPTION_HIDE].items[i], RANK_USER, err))
            return false;
    yield_to_user(&files->view);
    /* Twice: what is reopened may hold credentials, or be one. */
    return reopen_all(files, reopened, before, err) && credentials_hide(files, inputs, err) &&
           reopen_all(files, reopened, before, err);
}

static bool add_hidden(struct file_plan *files, const struct file_inputs *inputs,
                       const struct given_paths *given, struct error *err)
{
    const struct view_entry **before =
        calloc(given->of[OPTION_REOPEN].count + 1, sizeof(struct view_entry *));
    bool hidden = before ? hide_and_reopen(files, inputs, given, before, err) : fail_memory(err);
    free(before);
    if (!hidden || !private_home_add(files, inputs, err) ||
        !agent_planner_add(files, inputs, given, err) ||
        !file_plan_hide(files, files->project->state, RANK_FIXED, err))
        return false;
    const char *directory = files->project->directory;
    if (view_at(&files->view, directory)->kind == VIEW_HIDE ||
        path_is_within(directory, files->project->state))
        return fail(err, "the working directory %s is hidden from the jail", directory);
    return true;
}

static bool add_devices_and_keys(struct file_plan *files, const struct file_inputs *inputs,
                                 const struct given_paths *given, struct error *err)
{
    if (config_flag(inputs->config, OPTION_GPG_AGENT) &&
        !gpg_agent_grant(files, inputs, given, err))
        return fail_within(err, "--gpg-agent");
    return (!config_flag(inputs->config, OPTION_SSH_AGENT) ||
            ssh_keys_show_public(files, given, err)) &&
           (!inputs->backend.can_mount || devices_grant(files, inputs, given, err));
}

static void start(struct file_plan *files, const struct config *config,
                  const struct project *project)
{
    checked_begin(CHECKED_EXCEPT_DEAD_MOUNTS);
    *files = (struct file_plan){
        .project = project,
        .paranoid = config_is(config, OPTION_LEVEL, "paranoid"),
        .is_private = config_is(config, OPTION_LEVEL, "private"),
        .protection = {.home = project->home, .project_folder = project->folder},
        .quiet = config_flag(config, OPTION_QUIET),
        .records = record_scope_of(config),
    };
}

static bool compose(struct file_plan *files, const struct file_inputs *inputs,
                    const struct given_paths *given, struct error *err)
{
    const struct strings *writes = &given->of[OPTION_WRITE];
    bool is_composed =
        level_add_system(files, inputs, err) && level_add_home(files, inputs, err) &&
        add_workspace(files, inputs, writes, err) && add_write_trees(files, writes, err) &&
        add_grants(files, writes, OPTION_WRITE, err) &&
        add_grants(files, &given->of[OPTION_READ], OPTION_READ, err) &&
        search_path_show(files, inputs, &given->of[OPTION_HIDE], err) &&
        add_hidden(files, inputs, given, err) &&
        level_add_user_certificates(&files->view, inputs, err) &&
        (!inputs->backend.can_mount || inputs->backend.has_own_root ||
         system_files_add(&files->view, inputs, err)) &&
        inspection_files_protect(files, inputs, err) && settings_copies_add(files, inputs, err) &&
        agent_secrets_warn(files, inputs, err) &&
        (!inputs->stores || inspection_files_add(files, inputs, err)) &&
        add_devices_and_keys(files, inputs, given, err) &&
        sockets_grant(files, inputs, &given->of[OPTION_UNIX_SOCKET], err);
    is_composed = is_composed && admin_paths_check_view(files, inputs, err);
    if (is_composed)
        drop_needless_writes(files);
    return is_composed && (!inputs->backend.can_mount || hidden_tracked_show_staged(files, err)) &&
           protected_view_apply(files, inputs, given, err) &&
           sockets_mask(files, inputs->backend.guards_sockets, err) &&
           protected_view_pin_parents(files, err) && entered_add(files, inputs, err);
}

bool file_plan_build(struct file_plan *files, const struct file_inputs *inputs, struct error *err)
{
    start(files, inputs->config, inputs->project);
    files->scratch_is_closed = !inputs->backend.can_mount;
    files->can_hold = inputs->backend.can_hold && !files->paranoid;
    struct given_paths given;
    bool built = given_paths_expand(&given, inputs->config, inputs->project, err) &&
                 no_watch_apply(files, inputs, err) &&
                 (!inputs->backend.can_mount || devices_take_from_writes(files, &given, err)) &&
                 admin_paths_check_given(files, inputs->config, &given, err) &&
                 compose(files, inputs, &given, err);
    given_paths_clear(&given);
    return built && checked_all_answered(err);
}

bool file_plan_protect_only(struct file_plan *files, const struct config *config,
                            const struct project *project, struct error *err)
{
    start(files, config, project);
    struct given_paths given;
    bool built = given_paths_expand(&given, config, project, err) &&
                 admin_paths_check_given(files, config, &given, err) &&
                 protected_view_find(files, config, &given, true, err);
    given_paths_clear(&given);
    return built && checked_all_answered(err);
}
