#include "files/layer/run_layers.h"

#include "base/fd.h"
#include "files/agent/run.h"
#include "files/apply/baseline.h"
#include "files/entered.h"
#include "files/git/prior_commits.h"
#include "files/held/store.h"
#include "files/layer/groups.h"
#include "files/layer/home_layer.h"
#include "files/layer/removable.h"

#include <fcntl.h>
#include <string.h>

static bool take_fresh_home(struct layer *layer, const struct file_inputs *inputs,
                            struct error *err)
{
    return layer_take_throwaway(layer, inputs->project, err) &&
           (!inputs->backend.can_overlay || layer_prepare(layer, inputs->project->home, err));
}

static bool take_home(struct layer *layer, struct layer_ticket *ticket, struct file_inputs *inputs,
                      struct error *err)
{
    const char *home = inputs->project->home;
    bool is_mounted = inputs->backend.can_overlay;
    bool is_paranoid = config_is(inputs->config, OPTION_LEVEL, "paranoid");
    /* That level has no home, but a Nix store needs a place on disk. */
    if ((is_paranoid && !config_flag(inputs->config, OPTION_NIX_STORE)) ||
        (is_mounted && strlen(home) < 2))
        return true;
    if (!(is_paranoid || config_flag(inputs->config, OPTION_FRESH_HOME)
              ? take_fresh_home(layer, inputs, err)
              : home_layer_take(layer, ticket, inputs, err)))
        return fail_advising(err, "Set SANDY_HOME to a writable folder.");
    memcpy(inputs->home_layer, layer->path, sizeof layer->path);
    return true;
}

static bool take_workspace(struct layer *layer, struct file_inputs *inputs, struct error *err)
{
    if (!inputs->backend.can_overlay || !config_flag(inputs->config, OPTION_OVERLAY))
        return true;
    if (!layer_take_workspace(layer, inputs->project, err) ||
        !layer_prepare(layer, inputs->project->workspace, err))
        return false;
    if (!baseline_begin(layer, inputs->project, err))
        notice("%s; `apply` may need --force", err->text);
    if (layer_holds_changes(layer) && !config_flag(inputs->config, OPTION_QUIET))
        notice("continuing from the overlay's earlier changes; `sandy-net discard` drops them");
    layer_groups_add_folders(layer, inputs->project->workspace);
    memcpy(inputs->workspace_layer, layer->path, sizeof layer->path);
    return true;
}

static bool join_held_store(struct run_layers *layers, const struct file_inputs *inputs,
                            struct error *err)
{
    const char *folder = inputs->project->folder;
    return (layers->held_lock = held_store_join(folder, err)) >= 0 &&
           (!config_flag(inputs->config, OPTION_NO_WATCH) ||
            (layers->unwatched_lock = held_store_join_unwatched(folder, err)) >= 0);
}

bool run_layers_take(struct run_layers *layers, struct layer_ticket *ticket,
                     struct file_inputs *inputs, struct error *err)
{
    return take_home(&layers->home, ticket, inputs, err) &&
           entered_take_nix_layer(inputs, &layers->nix_lock, err) &&
           take_workspace(&layers->workspace, inputs, err) &&
           (!inputs->backend.can_hold || join_held_store(layers, inputs, err));
}

bool run_layers_make_folders(const struct file_plan *files, struct error *err)
{
    for (size_t i = 0; i < files->folders_to_make.count; i++)
        if (!path_make_folders(files->folders_to_make.items[i], 0700, err))
            return false;
    return agent_run_prepare(files, err) && prior_commits_record(files, err);
}

void run_layers_make_removable(const struct run_layers *layers, const struct file_plan *files,
                               enum written written)
{
    char path[PATH_MAX];
    home_layer_make_removable(&layers->home, written == WRITTEN_ANYWHERE);
    if (written == WRITTEN_NOWHERE)
        return;
    removable_make(AT_FDCWD, layers->workspace.path);
    removable_make(AT_FDCWD, files->agent_folder);
    if (path_join(path, files->project->folder, "moved-aside"))
        removable_make(AT_FDCWD, path);
    if (path_join(path, files->project->folder, HELD_FOLDER))
        removable_make(AT_FDCWD, path);
}

void run_layers_release(struct run_layers *layers)
{
    layer_release(&layers->home);
    layer_release(&layers->workspace);
    fd_close(&layers->held_lock);
    fd_close(&layers->nix_lock);
    fd_close(&layers->unwatched_lock);
}
