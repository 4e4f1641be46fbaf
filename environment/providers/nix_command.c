#include "environment/providers/nix_command.h"

#include "base/path.h"
#include "environment/cache.h"
#include "environment/nix_store.h"
#include "environment/tool.h"
#include "environment/variables.h"

bool nix_command_locate_root(const struct evaluation *evaluation, char *path, struct error *err)
{
    const struct span key[] = {span_of(evaluation->folder), span_of("\n"),
                               span_of(evaluation->source)};
    return cache_locate(key, COUNT_OF(key), "-root", path, err);
}

bool nix_command_run(const struct evaluation *evaluation, const char *root_option,
                     const char *const *words, struct buffer *output, struct error *err)
{
    char root[PATH_MAX];
    AUTO_STRINGS struct strings command = {0};
    AUTO_STRINGS struct strings variables = {0};
    if (!nix_command_locate_root(evaluation, root, err))
        return false;
    /* nix-shell sets the variable, and a shell.nix may ask for it. */
    if (!strings_add(&command, "nix") || !strings_add_all(&command, words) ||
        !strings_add_all(&command, TOOL_WORDS(root_option, root)) ||
        !variables_copy(&variables, evaluation->variables) ||
        !variables_set(&variables, span_of("IN_NIX_SHELL"), "impure"))
        return fail_memory(err);
    if (tool_run((struct tool){evaluation->folder, &variables, (const char *const *)command.items,
                               output},
                 err))
        return true;
    if (!nix_store_is_own() && !variables_get(&variables, span_of("NIX_REMOTE")))
        error_advise(err, "If this jail was started before the project used Nix, it has no store: "
                          "leave it, and enter again.");
    return false;
}
