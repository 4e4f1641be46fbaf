/* .envrc. It is allowed in the jail's home, which the direnv outside never sees. */
#include "base/fd.h"
#include "base/path.h"
#include "environment/detect.h"
#include "environment/inputs.h"
#include "environment/providers/changes.h"
#include "environment/providers/nix_inputs.h"
#include "environment/tool.h"
#include "environment/variables.h"

#include <jansson.h>
#include <string.h>

/* Prints the watched files, with direnv's path as $0, and goes on with the other arguments. */
static const char show_watches[] = "\"$0\" show_dump \"$DIRENV_WATCHES\" && exec \"$@\"";

static bool add_watched(struct strings *inputs, struct span text, struct error *err)
{
    json_auto_t *watches = json_loadb(text.data, text.length, 0, NULL);
    if (!json_is_array(watches))
        return fail(err, "direnv did not list the files that it watches");
    for (size_t i = 0; i < json_array_size(watches); i++) {
        json_t *watch = json_array_get(watches, i);
        json_t *name = json_object_get(watch, json_object_get(watch, "Path") ? "Path" : "path");
        const char *path = json_string_value(name);
        if (path && !strstr(path, "/direnv/allow/") && !strstr(path, "/direnv/deny/") &&
            !inputs_add(inputs, "", span_of(path), err))
            return false;
    }
    return nix_inputs_follow(inputs, err);
}

/* bash would put the other bytes into names and values, and direnv would call that a success. */
static bool check_encoding(const char *folder, struct error *err)
{
    char path[PATH_MAX];
    AUTO_BUFFER struct buffer content = {0};
    if (!path_join(path, folder, ".envrc") || !file_read(AT_FDCWD, path, &content))
        return fail_errno(err, "cannot read it");
    struct span text = buffer_span(&content);
    if (span_starts_nocase(text, "\xef\xbb\xbf") || memchr(text.data, '\0', text.length))
        return fail(err, "bash cannot read it; save it as UTF-8 without a byte order mark");
    return !memmem(text.data, text.length, "\r\n", 2) ||
           fail(err, "it has CRLF line ends, which bash cannot read; save it with LF");
}

/* With the state of a shell outside, direnv would first undo what it has loaded there. */
static bool copy_without_state(struct strings *to, const struct strings *from)
{
    static const char *const names[] = {"DIRENV_DIFF", "DIRENV_DIR", "DIRENV_FILE",
                                        "DIRENV_WATCHES", "IN_NIX_SHELL"};
    bool is_copied = variables_copy(to, from);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        variables_unset(to, span_of(names[i]));
    return is_copied;
}

/* direnv goes on after a failed `use flake`, which must not be cached as a result. */
static bool check_nix_loaded(const struct evaluation *evaluation, struct error *err)
{
    AUTO_STRINGS struct strings made = {0};
    return !detect_envrc_uses_nix(evaluation->folder) ||
           (changes_activate(evaluation, &made, err) &&
            (variables_get(&made, span_of("IN_NIX_SHELL")) ||
             variables_get(&made, span_of("DEVENV_ROOT")) ||
             fail(err, "the Nix shell that it uses was not loaded")));
}

static bool evaluate(struct evaluation *evaluation, struct error *err)
{
    const char *folder = evaluation->folder;
    char direnv[PATH_MAX];
    AUTO_STRINGS struct strings variables = {0};
    AUTO_BUFFER struct buffer watches = {.limit = 8 << 20};
    if (!path_find_program("direnv", direnv) ||
        !copy_without_state(&variables, evaluation->variables))
        return fail_memory(err);
    struct tool load = {folder, &variables,
                        TOOL_WORDS(direnv, "exec", ".", "/bin/sh", "-c", show_watches, direnv),
                        &watches};
    /* direnv also goes on after a syntax error. */
    struct tool check = {folder, &variables,
                         .words = TOOL_WORDS("bash", "-n", "-O", "extglob", ".envrc")};
    return inputs_add_each(&evaluation->inputs, folder, ".envrc", err) &&
           check_encoding(folder, err) && tool_run(check, err) &&
           tool_run((struct tool){folder, &variables, .words = TOOL_WORDS(direnv, "allow", ".")},
                    err) &&
           tool_run_for_changes(load, &evaluation->result, err) &&
           add_watched(&evaluation->inputs, buffer_span(&watches), err) &&
           check_nix_loaded(evaluation, err) && changes_add_store_paths(evaluation, err);
}

const struct provider provider_direnv = {"direnv", "direnv", true, evaluate, changes_activate};
