#include "cli/enter/tools.h"

#include "files/entered.h"

#include <string.h>
#include <sys/stat.h>

/* A path on the command line starts where that was typed, and one in settings at the workspace. */
static bool locate(const struct entry *entry, const struct setting *setting, char *path,
                   struct error *err)
{
    const char *value = setting->value;
    struct project from = entry->typed->project;
    char written[PATH_MAX];
    if (strcmp(setting->source, ENTERED_TOOLS_SOURCE) != 0)
        memcpy(from.directory, entry->run.project.workspace, PATH_MAX);
    text_format(written, sizeof written, "%.*s", (int)strcspn(value, "#"), value);
    if (!project_absolute_path(&from, written, path, err))
        return false;
    path_normalise(path);
    return true;
}

static bool add_one(struct entry *entry, const struct setting *setting, struct strings *tools,
                    struct error *err)
{
    const char *value = setting->value;
    char path[PATH_MAX];
    struct stat status;
    /* As Nix has it: github:owner/tools and nixpkgs#ripgrep are no paths. */
    if (!strchr("./~", value[0]) && strpbrk(value, ":#"))
        return strings_add(tools, value) || fail_memory(err);
    if (!locate(entry, setting, path, err))
        return false;
    if (stat(path, &status) < 0)
        return fail_errno(err, "%s", value);
    if (!S_ISDIR(status.st_mode))
        return fail(err, "%s: expected a folder or a flake", value);
    return (strings_adopt(tools, text_new("%s%s", path, value + strcspn(value, "#"))) ||
            fail_memory(err)) &&
           (path_is_within(path, entry->run.project.workspace) ||
            entry_give(entry, OPTION_READ, path, ENTERED_TOOLS_SOURCE, err));
}

bool tools_give_options(struct entry *entry, struct strings *tools, struct error *err)
{
    const struct settings *given = &entry->settings.settings[OPTION_TOOLS];
    for (size_t i = 0; i < given->count; i++)
        if (!add_one(entry, &given->items[i], tools, err))
            return fail_within(err, "%s", given->items[i].source);
    return true;
}
