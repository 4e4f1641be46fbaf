/* devenv.nix, through `devenv shell -- COMMAND`. */
#include "base/fd.h"
#include "base/path.h"
#include "environment/inputs.h"
#include "environment/providers/changes.h"
#include "environment/providers/nix_inputs.h"
#include "environment/tool.h"

/* devenv lists there what its evaluation has read. */
static bool add_listed_inputs(struct evaluation *evaluation, struct error *err)
{
    char path[PATH_MAX];
    AUTO_BUFFER struct buffer list = {0};
    if (!path_join(path, evaluation->folder, ".devenv/input-paths.txt") ||
        !file_read(AT_FDCWD, path, &list))
        return true;
    struct span line;
    for (struct span rest = buffer_span(&list); span_next_word(&rest, "\n", &line);)
        if (!inputs_add(&evaluation->inputs, evaluation->folder, line, err))
            return false;
    return true;
}

static bool evaluate(struct evaluation *evaluation, struct error *err)
{
    struct tool devenv = {evaluation->folder, evaluation->variables,
                          .words = TOOL_WORDS("devenv", "shell", "--")};
    return inputs_add_each(&evaluation->inputs, evaluation->folder,
                           "devenv.nix devenv.yaml devenv.lock devenv.local.nix "
                           "devenv.local.yaml .env",
                           err) &&
           nix_inputs_follow(&evaluation->inputs, err) &&
           tool_run_for_changes(devenv, &evaluation->result, err) &&
           nix_inputs_renew_lock(&evaluation->inputs, evaluation->folder, "devenv.lock", err) &&
           add_listed_inputs(evaluation, err) && changes_add_store_paths(evaluation, err);
}

const struct provider provider_devenv = {"devenv", "devenv", true, evaluate, changes_activate};
