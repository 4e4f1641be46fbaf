#include "cli/commands.h"

#include "base/folder.h"
#include "cli/confirm.h"
#include "cli/project_state.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

struct pruning {
    bool is_forced;
    struct strings selection; /* absolute; empty for all projects */
    struct strings removable; /* state folders */
    bool force_would_help;
};

static bool read_selection(const struct invocation *invocation, struct strings *selection,
                           struct error *err)
{
    for (char **word = invocation->rest; *word; word++) {
        char path[PATH_MAX];
        char real[PATH_MAX];
        if (!project_absolute_path(&invocation->project, *word, path, err))
            return false;
        path_resolve(path, real, NULL);
        if (!strings_add(selection, real))
            return fail_memory(err);
    }
    return true;
}

static bool list_state_folders(const struct project *project, struct strings *folders,
                               struct error *err)
{
    char path[PATH_MAX];
    AUTO_FOLDER DIR *all = path_join(path, project->state, "sandboxes") ? opendir(path) : NULL;
    if (!all && errno != ENOENT)
        return fail_errno(err, "cannot read %s", path);
    for (struct folder_entry entry; folder_next(all, &entry);)
        if (entry.type == DT_DIR && !strings_adopt(folders, text_new("%s/%s", path, entry.name)))
            return fail_memory(err);
    strings_sort(folders);
    return true;
}

static bool is_removable(const struct pruning *pruning, const struct project_state *state)
{
    return state->condition == PROJECT_GONE ||
           (state->condition == PROJECT_NEEDS_FORCE && pruning->is_forced);
}

static void print_state(const struct project_state *state, const char *action)
{
    char line[3 * PATH_MAX];
    char shown[sizeof line];
    text_format(line, sizeof line, "%-6s  %s", action,
                state->workspace[0] ? state->workspace : state->folder);
    if (state->reason[0])
        text_append(line, sizeof line, " (%s)", state->reason);
    puts(text_escape(shown, sizeof shown, line, strlen(line)));
}

static bool list_gone(struct pruning *pruning, const struct project *project, struct error *err)
{
    AUTO_STRINGS struct strings folders = {0};
    if (!list_state_folders(project, &folders, err))
        return false;
    for (size_t i = 0; i < folders.count; i++) {
        struct project_state state;
        project_state_examine(&state, folders.items[i]);
        if (state.condition == PROJECT_EXISTS ||
            (pruning->selection.count && !path_is_within_any(state.workspace, &pruning->selection)))
            continue;
        bool removes = is_removable(pruning, &state);
        print_state(&state, removes ? "remove" : "keep");
        pruning->force_would_help |= !removes && state.condition == PROJECT_NEEDS_FORCE;
        if (removes && !strings_add(&pruning->removable, state.folder))
            return fail_memory(err);
    }
    return command_flush_output(err);
}

/* Each is examined again, since a disk may have been mounted while the question waited. */
static bool remove_listed(const struct pruning *pruning, struct error *err)
{
    for (size_t i = 0; i < pruning->removable.count; i++) {
        struct project_state state;
        project_state_examine(&state, pruning->removable.items[i]);
        if (!is_removable(pruning, &state))
            print_state(&state, "keep");
        else if (!project_state_remove(&state, err))
            return false;
    }
    return true;
}

static bool list_and_remove(struct pruning *pruning, const struct invocation *invocation,
                            struct error *err)
{
    if (!read_selection(invocation, &pruning->selection, err) ||
        !list_gone(pruning, &invocation->project, err))
        return false;
    if (pruning->force_would_help)
        notice("to get at a kept project's changes, put it back at that path; to drop them, run "
               "`sandy-net prune --force PATH`");
    if (!pruning->removable.count) {
        notice("there is nothing to remove");
        return true;
    }
    return confirm("Remove these projects' logs, approvals and layers?",
                   config_flag(&invocation->config, OPTION_YES), err) &&
           remove_listed(pruning, err);
}

static int prune(const struct invocation *invocation)
{
    struct pruning pruning = {.is_forced = config_flag(&invocation->config, OPTION_FORCE_PRUNE)};
    struct error err;
    bool fine = list_and_remove(&pruning, invocation, &err);
    strings_clear(&pruning.selection);
    strings_clear(&pruning.removable);
    return command_status(fine, &err);
}

const struct command command_prune = {
    .name = "prune",
    .summary = "remove the state of projects that no longer exist",
    .usage = "Usage: sandy-net prune [OPTIONS] [PATH...]\n"
             "\n"
             "Lists the projects whose folders are gone, or those at or below each PATH, and\n"
             "asks before it removes their state. It keeps a project that has unapplied changes,\n"
             "or whose disk may not be mounted.\n",
    .run = prune,
};
