#include "files/protected_names.h"

#include <fnmatch.h>
#include <string.h>

const char *const protected_names[] = {
    ".bashrc",     ".bash_profile", ".zshrc",    ".zprofile", ".profile", ".envrc", ".gitconfig",
    ".gitmodules", ".ripgreprc",    ".mcp.json", ".vscode",   ".idea",    ".sandy", NULL,
};
const char *const protected_agent_names[] = {"commands", "agents", AGENT_SETTINGS, NULL};

bool protected_name_matches(const char *name)
{
    for (size_t i = 0; protected_names[i]; i++)
        if (!strcmp(name, protected_names[i]))
            return true;
    return false;
}

bool protected_name_matches_agent(const char *name)
{
    for (size_t i = 0; protected_agent_names[i]; i++)
        if (!fnmatch(protected_agent_names[i], name, 0))
            return true;
    return false;
}
