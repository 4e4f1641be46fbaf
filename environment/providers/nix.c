/*
 * flake.nix and shell.nix. Nix gives a script for bash. The result is that script if it has a
 * shellHook, which runs at each entry, or else ""; and then the changes that it makes without that.
 */
#include "base/fd.h"
#include "environment/inputs.h"
#include "environment/providers/changes.h"
#include "environment/providers/nix_command.h"
#include "environment/providers/nix_inputs.h"
#include "environment/tool.h"
#include "environment/variables.h"

#include <string.h>

/* A hook may well set the arguments. */
#define READ_SCRIPT "sandy_report=(\"$@\"); set --; . \"$0\"; "
#define REPORT "exec \"${sandy_report[@]}\""

static bool run_script(const struct evaluation *evaluation, const char *script, const char *command,
                       struct strings *changes, struct error *err)
{
    char path[] = "/tmp/sandy-nix.XXXXXX";
    AUTO_CLOSE int file = mkostemp(path, O_CLOEXEC);
    struct tool bash = {evaluation->folder, evaluation->variables,
                        .words = TOOL_WORDS("bash", "-c", command, path)};
    bool has_run = ((file >= 0 && fd_write_all(file, script, strlen(script))) ||
                    fail_errno(err, "cannot write a file in /tmp")) &&
                   tool_run_for_changes(bash, changes, err);
    unlink(path);
    return has_run;
}

static void cut_at_last(char *script, const char *line)
{
    char *last = NULL;
    for (char *at = script; (at = strstr(at, line)); at++)
        last = at;
    if (last)
        *last = '\0';
}

/* The script ends by making a temporary folder, which the jail has no need of, and by the hook. */
static bool keep_script(struct evaluation *evaluation, struct span text, struct error *err)
{
    AUTO_FREE char *script = text_new("%.*s", (int)text.length, text.data);
    if (!script)
        return fail_memory(err);
    cut_at_last(script, "\neval \"$");
    cut_at_last(script, "\nexport NIX_BUILD_TOP=\"$(mktemp");
    bool has_hook = strstr(script, "\nshellHook=") && !strstr(script, "\nshellHook=''\n");
    return (strings_add(&evaluation->result, has_hook ? script : "") || fail_memory(err)) &&
           run_script(evaluation, script, READ_SCRIPT REPORT, &evaluation->result, err);
}

static bool evaluate(struct evaluation *evaluation, struct error *err)
{
    bool is_flake = !strcmp(evaluation->source, "flake.nix");
    AUTO_BUFFER struct buffer script = {.limit = 8 << 20};
    struct strings *inputs = &evaluation->inputs;
    return inputs_add_each(inputs, evaluation->folder,
                           is_flake ? "flake.nix flake.lock" : "shell.nix", err) &&
           nix_inputs_follow(inputs, err) &&
           nix_command_run(evaluation, "--profile",
                           is_flake ? TOOL_WORDS("print-dev-env")
                                    : TOOL_WORDS("print-dev-env", "--file", "shell.nix"),
                           &script, err) &&
           keep_script(evaluation, buffer_span(&script), err) &&
           (!is_flake || nix_inputs_renew_lock(inputs, evaluation->folder, "flake.lock", err)) &&
           changes_add_store_paths(evaluation, err);
}

static bool activate(const struct evaluation *evaluation, struct strings *variables,
                     struct error *err)
{
    const char *script = evaluation->result.count ? evaluation->result.items[0] : "";
    AUTO_STRINGS struct strings changes = {0};
    if (!script[0])
        return changes_activate(evaluation, variables, err);
    if (run_script(evaluation, script, READ_SCRIPT "eval \"$shellHook\"; " REPORT, &changes, err))
        return variables_change(variables, &changes) || fail_memory(err);
    notice("going on without the variables of the shellHook, which ends its shell (%s)", err->text);
    return changes_activate(evaluation, variables, err);
}

const struct provider provider_nix = {"nix", "nix", true, evaluate, activate};
