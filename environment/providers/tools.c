/* A flake of --tools. The result is the store path of its package. */
#include "environment/providers/tools.h"
#include "base/path.h"
#include "environment/inputs.h"
#include "environment/providers/nix_command.h"
#include "environment/providers/nix_inputs.h"
#include "environment/tool.h"
#include "environment/variables.h"

#include <string.h>
#include <sys/stat.h>

static bool has_folder(const char *top, const char *name, char *path)
{
    struct stat status;
    return path_join(path, top, name) && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool tools_is_flake(const char *tools)
{
    char path[PATH_MAX];
    return tools[0] != '/' || !has_folder(tools, ".", path) ||
           (path_join(path, tools, "flake.nix") && stat(path, &(struct stat){0}) == 0);
}

bool tools_add_folder(struct strings *variables, const char *folder, struct error *err)
{
    char path[PATH_MAX];
    if (strchr(folder, ':'))
        return fail(err, "a path with ':' cannot be put on PATH");
    if (!variables_prepend(variables, "PATH", has_folder(folder, "bin", path) ? path : folder))
        return fail_memory(err);
    /* The XDG Base Directory Specification's default applies only while the variable is unset. */
    return !has_folder(folder, "share", path) ||
           ((variables_get(variables, span_of("XDG_DATA_DIRS")) ||
             variables_prepend(variables, "XDG_DATA_DIRS", "/usr/local/share:/usr/share")) &&
            variables_prepend(variables, "XDG_DATA_DIRS", path)) ||
           fail_memory(err);
}

static bool evaluate(struct evaluation *evaluation, struct error *err)
{
    const char *flake = evaluation->source;
    struct strings *inputs = &evaluation->inputs;
    char folder[PATH_MAX];
    char root[PATH_MAX];
    char package[PATH_MAX];
    text_format(folder, sizeof folder, "%.*s", (int)strcspn(flake, "#"), flake);
    if (flake[0] == '/' && (!inputs_add_each(inputs, folder, "flake.nix flake.lock", err) ||
                            !nix_inputs_follow(inputs, err)))
        return false;
    if (!nix_command_locate_root(evaluation, root, err) ||
        !nix_command_run(evaluation, "--out-link",
                         TOOL_WORDS("build", "--no-write-lock-file", flake), NULL, err))
        return false;
    /* Nix adds the name of any output but `out`. */
    if (!realpath(root, package) &&
        !(text_append(root, sizeof root, "-bin") && realpath(root, package)))
        return fail_errno(err, "cannot find what nix has built");
    return inputs_add(inputs, "", span_of(package), err) &&
           (strings_add(&evaluation->result, package) || fail_memory(err));
}

static bool activate(const struct evaluation *evaluation, struct strings *variables,
                     struct error *err)
{
    return !evaluation->result.count ||
           tools_add_folder(variables, evaluation->result.items[0], err);
}

const struct provider provider_tools = {"tools", "nix", true, evaluate, activate};
