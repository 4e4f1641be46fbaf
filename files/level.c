#include "files/level.h"

#include "base/checked_stat.h"
#include "ca/bundle.h"
#include "files/layer/home_entries.h"
#include "files/view_links.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const char *const fallback_caches[] = {
    ".cache", ".npm", ".cargo/registry", ".cargo/git", ".m2/repository", ".gradle/caches", "go/pkg",
};

/* Only inside a private folder, so this never opens what a rule has hidden. */
static bool show_if_missing(struct view *view, const char *path, struct error *err)
{
    char real[PATH_MAX];
    if (!checked_realpath(path, real))
        return true;
    bool is_missing =
        view_at(view, real)->kind == VIEW_SCRATCH && strcmp(view_at(view, real)->path, real) != 0;
    return view_put_resolved(
        view, (struct view_entry){is_missing ? VIEW_READ : VIEW_LINK, path, .is_optional = true},
        err);
}

static bool show_all_if_missing(struct view *view, const char *const *paths, struct error *err)
{
    for (; paths && *paths; paths++)
        if (!show_if_missing(view, *paths, err))
            return false;
    return true;
}

/* A mount can cover a symlink itself. Without mounts, the rule must be for its target. */
static bool add_private_folders(struct view *view, const struct file_inputs *inputs,
                                struct error *err)
{
    const struct file_backend *backend = &inputs->backend;
    for (const struct view_entry *folder = backend->private_folders; folder && folder->path;
         folder++) {
        char real[PATH_MAX];
        struct view_entry entry = *folder;
        if (!backend->can_mount && checked_realpath(entry.path, real))
            entry.path = real;
        if (!view_put(view, entry, err))
            return false;
    }
    char runtime[32];
    text_format(runtime, sizeof runtime, RUNTIME_FOLDER_FORMAT, inputs->user);
    return !backend->can_mount ||
           view_put(view,
                    (struct view_entry){VIEW_SCRATCH, runtime, span_of("0700"), .rank = RANK_LEVEL},
                    err);
}

static bool hide_paths(struct file_plan *files, const struct hidden_path *hidden, struct error *err)
{
    for (; hidden && hidden->path; hidden++)
        if ((!hidden->if_exists || checked_access(hidden->if_exists, F_OK) == 0) &&
            !file_plan_hide(files, hidden->path, RANK_LEVEL, err))
            return false;
    return true;
}

bool level_add_system(struct file_plan *files, const struct file_inputs *inputs, struct error *err)
{
    struct view *view = &files->view;
    const struct file_backend *backend = &inputs->backend;
    bool is_closed = files->paranoid || backend->has_own_root;
    struct view_entry root = {is_closed ? VIEW_SCRATCH : VIEW_READ, "/",
                              span_of(is_closed ? "0755" : ""), .rank = RANK_LEVEL};
    return view_put(view, root, err) && add_private_folders(view, inputs, err) &&
           show_all_if_missing(view, backend->always_shown, err) &&
           (!files->paranoid || show_all_if_missing(view, backend->system_folders, err)) &&
           hide_paths(files, backend->hidden_paths, err);
}

static bool show_if_absolute(struct view *view, const char *path, struct error *err)
{
    return !path || path[0] != '/' || show_if_missing(view, path, err);
}

bool level_add_user_certificates(struct view *view, const struct file_inputs *inputs,
                                 struct error *err)
{
    for (const char *const *variable = bundle_variables; *variable; variable++)
        if (!show_if_absolute(view, file_inputs_variable(inputs, *variable), err))
            return false;
    return show_if_absolute(view, file_inputs_variable(inputs, "SSL_CERT_DIR"), err);
}

static bool add_fallback_caches(struct file_plan *files, const char *layer, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(fallback_caches); i++) {
        char path[PATH_MAX];
        char source[PATH_MAX];
        if (!path_join(path, files->project->home, fallback_caches[i]) ||
            !text_format(source, sizeof source, "%s/caches/%s", layer, fallback_caches[i]))
            continue;
        struct view_entry cache = {VIEW_WRITE,          path,
                                   span_of(source),     RANK_LEVEL,
                                   .is_optional = true, .is_fallback = true};
        if (!view_put(&files->view, cache, err))
            return false;
    }
    return true;
}

/* Makes one folder inside the hidden state folder writable, under its own path. */
static bool open_state_folder(struct file_plan *files, const char *path, struct error *err)
{
    return (strings_add(&files->folders_to_make, path) || fail_memory(err)) &&
           view_put(&files->view, (struct view_entry){VIEW_WRITE, path, .rank = RANK_FIXED}, err);
}

bool level_add_home(struct file_plan *files, const struct file_inputs *inputs, struct error *err)
{
    const char *home = files->project->home;
    bool is_empty = files->paranoid || inputs->backend.has_own_root;
    if (files->is_private && !inputs->backend.can_mount && !inputs->backend.has_own_root)
        return fail(err, "--level private is not available without mounts, as on macOS; "
                         "paranoid also hides the home");
    if (!is_empty && !inputs->backend.can_overlay)
        return path_join(files->cache_folder, inputs->home_layer, "caches")
                   ? open_state_folder(files, files->cache_folder, err)
                   : fail(err, "the path of the state folder is too long");
    if (strlen(home) < 2 || map_get(&files->view.by_path, span_of(home)))
        return true;
    if (is_empty)
        return view_put(
            &files->view,
            (struct view_entry){VIEW_SCRATCH, home, span_of("0700"), .rank = RANK_LEVEL}, err);
    if (files->is_private)
        return view_put(&files->view,
                        (struct view_entry){VIEW_SCRATCH, home, span_of(inputs->home_layer),
                                            RANK_LEVEL, .is_private_home = true},
                        err);
    struct view_entry layer = {VIEW_LAYER, home, span_of(inputs->home_layer), RANK_LEVEL,
                               .is_home = true};
    return view_put(&files->view, layer, err) && home_entries_add(&files->view, inputs, err) &&
           add_fallback_caches(files, inputs->home_layer, err);
}
