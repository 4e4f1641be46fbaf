#include "files/protected_names.h"

#include "base/path.h"
#include "base/path_copy.h"
#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

#define ANYWHERE NULL, false
#define IN_PROJECTS NULL, true
#define IN(folder) folder, false

/*
 * A name belongs here if merely entering or opening the project, or a commit, can make a tool run
 * what it says. Build files do not: whoever builds a project means to run its code.
 */
const struct protected_name protected_names[] = {
    {".sandy", CLASS_LOCKED, "sandy-net", ANYWHERE},
    {".gitconfig", CLASS_LOCKED, "git", ANYWHERE},
    {".profile", CLASS_LOCKED, "sh", ANYWHERE},
    {".bashrc", CLASS_LOCKED, "bash", ANYWHERE},
    {".bash_profile", CLASS_LOCKED, "bash", ANYWHERE},
    {".bash_login", CLASS_LOCKED, "bash", ANYWHERE},
    {".bash_logout", CLASS_LOCKED, "bash", ANYWHERE},
    {".bash_aliases", CLASS_LOCKED, "bash", ANYWHERE},
    {".zshenv", CLASS_LOCKED, "zsh", ANYWHERE},
    {".zshrc", CLASS_LOCKED, "zsh", ANYWHERE},
    {".zprofile", CLASS_LOCKED, "zsh", ANYWHERE},
    {".zlogin", CLASS_LOCKED, "zsh", ANYWHERE},
    {".zlogout", CLASS_LOCKED, "zsh", ANYWHERE},
    {".cshrc", CLASS_LOCKED, "tcsh", ANYWHERE},
    {".tcshrc", CLASS_LOCKED, "tcsh", ANYWHERE},

    {".gitmodules", CLASS_HELD, "git", ANYWHERE},
    {".ripgreprc", CLASS_HELD, "ripgrep", ANYWHERE},
    {".envrc", CLASS_HELD, "direnv", ANYWHERE},
    {".tool-versions", CLASS_HELD, "asdf", IN_PROJECTS},
    {".rvmrc", CLASS_HELD, "RVM", IN_PROJECTS},
    {"mise.toml", CLASS_HELD, "mise", IN_PROJECTS},
    {"mise.*.toml", CLASS_HELD, "mise", IN_PROJECTS},
    {".mise*.toml", CLASS_HELD, "mise", IN_PROJECTS},
    {".mise", CLASS_HELD, "mise", IN_PROJECTS},

    {".githooks", CLASS_HELD, "git", ANYWHERE},
    {".husky", CLASS_HELD, "husky", IN_PROJECTS},
    {".pre-commit-config.yaml", CLASS_HELD, "pre-commit", IN_PROJECTS},
    {"lefthook*.y*ml", CLASS_HELD, "lefthook", IN_PROJECTS},
    {"lefthook*.toml", CLASS_HELD, "lefthook", IN_PROJECTS},
    {"lefthook*.json*", CLASS_HELD, "lefthook", IN_PROJECTS},
    {".lefthook*.y*ml", CLASS_HELD, "lefthook", IN_PROJECTS},
    {".lefthook*.toml", CLASS_HELD, "lefthook", IN_PROJECTS},
    {".lefthook*.json*", CLASS_HELD, "lefthook", IN_PROJECTS},
    {".lefthook", CLASS_HELD, "lefthook", IN_PROJECTS},
    {".lefthook-local", CLASS_HELD, "lefthook", IN_PROJECTS},
    {".overcommit.yml", CLASS_HELD, "overcommit", IN_PROJECTS},

    {".vscode", CLASS_HELD, "VS Code", ANYWHERE},
    {".devcontainer", CLASS_HELD, "dev containers", IN_PROJECTS},
    {".devcontainer.json", CLASS_HELD, "dev containers", IN_PROJECTS},
    {".idea", CLASS_HELD, "JetBrains", ANYWHERE},
    {".zed", CLASS_HELD, "Zed", IN_PROJECTS},
    {".helix", CLASS_HELD, "Helix", IN_PROJECTS},
    {".exrc", CLASS_HELD, "Vim", ANYWHERE},
    {".vimrc", CLASS_HELD, "Vim", ANYWHERE},
    {".nvim.lua", CLASS_HELD, "Neovim", IN_PROJECTS},
    {".nvimrc", CLASS_HELD, "Neovim", IN_PROJECTS},
    {".dir-locals.el", CLASS_HELD, "Emacs", IN_PROJECTS},

    {".mcp.json", CLASS_HELD, "MCP clients", ANYWHERE},
    {".aider.conf.yml", CLASS_HELD, "aider", ANYWHERE},
    {".amazonq", CLASS_HELD, "Amazon Q", IN_PROJECTS},
    {".clinerules", CLASS_HELD, "Cline", IN_PROJECTS},
    {".codex", CLASS_HELD, "Codex", IN_PROJECTS},
    {".continue", CLASS_HELD, "Continue", IN_PROJECTS},
    {".cursor", CLASS_HELD, "Cursor", IN_PROJECTS},
    {".gemini", CLASS_HELD, "Gemini CLI", IN_PROJECTS},
    {".kiro", CLASS_HELD, "Kiro", IN_PROJECTS},
    {".opencode", CLASS_HELD, "opencode", IN_PROJECTS},
    {"opencode.json", CLASS_HELD, "opencode", IN_PROJECTS},
    {"opencode.jsonc", CLASS_HELD, "opencode", IN_PROJECTS},
    {".roo", CLASS_HELD, "Roo Code", IN_PROJECTS},
    {".windsurf", CLASS_HELD, "Windsurf", IN_PROJECTS},

    {"agents", CLASS_HELD, "Claude Code", IN(".claude")},
    {"commands", CLASS_HELD, "Claude Code", IN(".claude")},
    {"hooks", CLASS_HELD, "Claude Code", IN(".claude")},
    {"settings*.json", CLASS_HELD, "Claude Code", IN(".claude")},
    {"skills", CLASS_HELD, "Claude Code", IN(".claude")},
    {"config.toml", CLASS_HELD, "Codex", IN(".codex")},
    {"hooks.json", CLASS_HELD, "Codex", IN(".codex")},
    {"hooks.json", CLASS_HELD, "Cursor", IN(".cursor")},
    {"mcp.json", CLASS_HELD, "Cursor", IN(".cursor")},
    {"settings.json", CLASS_HELD, "Gemini CLI", IN(".gemini")},
    {0},
};

bool protected_name_applies(const struct protected_name *row, const char *folder, const char *home)
{
    return row->folder ? !strcmp(path_basename(folder), row->folder)
                       : !row->is_not_in_home || strcmp(folder, home) != 0;
}

/* Every name of a search comes here, and its first two bytes rule out nearly every row. */
const struct protected_name *protected_name_find(const char *folder, const char *name,
                                                 const char *home)
{
    for (const struct protected_name *row = protected_names; row->name; row++)
        if (row->name[0] == name[0] && row->name[1] == name[1] &&
            protected_name_applies(row, folder, home) && !fnmatch(row->name, name, 0))
            return row;
    return NULL;
}

const struct protected_name *protected_name_at(const char *path, const char *home)
{
    char folder[PATH_MAX];
    return path_copy(folder, sizeof folder, path) && path_to_parent(folder)
               ? protected_name_find(folder, path_basename(path), home)
               : NULL;
}

bool protected_name_is_folder(const char *name)
{
    for (const struct protected_name *row = protected_names; name[0] == '.' && row->name; row++)
        if (row->folder && !strcmp(row->folder, name))
            return true;
    return false;
}

bool protected_name_needs_folder(const char *folder, const char *name)
{
    const struct protected_name *row = protected_name_find(folder, name, "");
    return row && row->folder;
}
