#include "files/protection.h"

#include "base/checked_stat.h"
#include "base/folder.h"
#include "files/git_layout.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define AGENT_FOLDER ".claude"
#define AGENT_SETTINGS "settings*.json"

static const char *const names[] = {
    ".bashrc",     ".bash_profile", ".zshrc",    ".zprofile", ".profile", ".envrc", ".gitconfig",
    ".gitmodules", ".ripgreprc",    ".mcp.json", ".vscode",   ".idea",    ".sandy",
};
static const char *const agent_names[] = {"commands", "agents", AGENT_SETTINGS};

static bool is_known_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(name, names[i]))
            return true;
    return false;
}

static bool is_agent_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(agent_names); i++)
        if (!fnmatch(agent_names[i], name, 0))
            return true;
    return false;
}

bool protection_knows_name(const char *path)
{
    const char *name = path_basename(path);
    const char folder[] = "/" AGENT_FOLDER "/";
    bool in_agent_folder =
        (size_t)(name - path) >= strlen(folder) && text_starts_with(name - strlen(folder), folder);
    return is_known_name(name) || (in_agent_folder && is_agent_name(name));
}

bool protection_is_lifted(const struct protection *protection, const char *path)
{
    return path_is_within_any(path, &protection->lifted);
}

static void remember(struct protection *protection, struct strings *list, const char *path)
{
    if (protection_is_lifted(protection, path) || map_get(&protection->known, span_of(path)))
        return;
    if (!strings_add(list, path) ||
        !map_add(&protection->known, span_of(path), list->items[list->count - 1]))
        error_set(&protection->failure, "out of memory");
}

void protection_add(struct protection *protection, const char *path)
{
    char real[PATH_MAX];
    AUTO_STRINGS struct strings links = {0};
    bool exists = path_resolve(path, real, &links);
    bool is_absent = !exists && (errno == ENOENT || errno == ENOTDIR);
    /* A folder that cannot be entered could be made to, and a loop of links leads nowhere. */
    if (!exists && errno == EACCES)
        exists = path_to_parent(real);
    else if (!exists && !is_absent && errno != ELOOP)
        error_set_errno(&protection->failure, "cannot protect %s", path);
    if (protection_is_lifted(protection, real))
        return;
    for (size_t i = 0; i < links.count; i++)
        remember(protection, &protection->present, links.items[i]);
    if (exists || is_absent)
        remember(protection, exists ? &protection->present : &protection->absent, real);
}

static void add_named(struct protection *protection, const char *folder, const char *name,
                      bool absent_too)
{
    char path[PATH_MAX];
    struct stat status;
    if (!path_join(path, folder, name))
        error_set_errno(&protection->failure, "cannot protect %s in %s", name, folder);
    else if (absent_too || checked_lstat(path, &status) == 0)
        protection_add(protection, path);
}

static void add_agent_files(struct protection *protection, const char *project, bool absent_too)
{
    char path[PATH_MAX];
    if (!path_join(path, project, AGENT_FOLDER "/"))
        return;
    AUTO_FOLDER DIR *folder = checked_opendir(path);
    for (struct folder_entry entry; folder_next(folder, &entry);)
        if (is_agent_name(entry.name))
            add_named(protection, path, entry.name, false);
    for (size_t i = 0; absent_too && i < COUNT_OF(agent_names); i++)
        add_named(protection, path, agent_names[i], true);
}

void protection_add_top(struct protection *protection, const char *folder, bool absent_too)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        add_named(protection, folder, names[i], absent_too);
    add_agent_files(protection, folder, absent_too);
    for (size_t i = 0; !strcmp(path_basename(folder), AGENT_FOLDER) && i < COUNT_OF(agent_names);
         i++)
        add_named(protection, folder, agent_names[i], absent_too);
}

static void search_folder(struct protection *protection, int parent, const char *name, char *path,
                          unsigned depth);

static void search_entry(struct protection *protection, int folder, struct folder_entry entry,
                         char *path, unsigned depth)
{
    bool is_channel = entry.type == DT_SOCK || entry.type == DT_FIFO;
    bool descends = entry.type == DT_DIR && depth && strcmp(entry.name, "node_modules") != 0;
    char link[PATH_MAX];
    if (entry.type == DT_LNK &&
        (!path_join(link, path, entry.name) || !strings_add(&protection->links, link)))
        error_set_errno(&protection->failure, "cannot search %s", path);
    if (!strcmp(entry.name, AGENT_FOLDER))
        add_agent_files(protection, path, false);
    if (entry.name[0] == '.' && !strcmp(entry.name, ".git")) {
        git_layout_protect(protection, path);
    } else if (is_known_name(entry.name) ||
               (text_ends_with(path, "/" AGENT_FOLDER) && is_agent_name(entry.name))) {
        add_named(protection, path, entry.name, false);
    } else if (is_channel || descends) {
        size_t length = strlen(path);
        if (!path_append(path, entry.name) ||
            (is_channel && !strings_add(&protection->channels, path)))
            error_set_errno(&protection->failure, "cannot search %s", path);
        else if (descends)
            search_folder(protection, folder, entry.name, path, depth - 1);
        path[length] = '\0';
    }
}

static void search_folder(struct protection *protection, int parent, const char *name, char *path,
                          unsigned depth)
{
    AUTO_FOLDER DIR *folder = folder_open(parent, name);
    /* The workload could make it readable again, and what it holds is unknown. */
    if (!folder && errno == EACCES)
        protection_add(protection, path);
    else if (!folder && errno != ENOENT && errno != ENOTDIR)
        error_set_errno(&protection->failure, "cannot search %s", path);
    if (!folder)
        return;
    unsigned signs = 0;
    for (struct folder_entry entry; folder_next(folder, &entry);) {
        signs |= git_layout_sign(entry.name);
        search_entry(protection, dirfd(folder), entry, path, depth);
    }
    if (signs == GIT_SIGNS_OF_REPOSITORY)
        git_layout_protect_bare(protection, path);
}

void protection_search(struct protection *protection, const char *tree, unsigned depth)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s", tree);
    search_folder(protection, AT_FDCWD, tree, path, depth);
}

const char *protection_covering(const struct protection *protection, const char *path)
{
    char prefix[PATH_MAX];
    if (protection_is_lifted(protection, path) || !text_format(prefix, sizeof prefix, "%s", path))
        return NULL;
    const char *found = map_get(&protection->known, span_of(prefix));
    if (!found && !fnmatch(AGENT_SETTINGS, path_basename(path), 0) && path_to_parent(prefix) &&
        path_append(prefix, AGENT_SETTINGS) && map_get(&protection->known, span_of(prefix)))
        return path;
    while (!found && path_to_parent(prefix))
        found = map_get(&protection->known, span_of(prefix));
    return found;
}

void protection_clear(struct protection *protection)
{
    strings_clear(&protection->lifted);
    strings_clear(&protection->present);
    strings_clear(&protection->absent);
    strings_clear(&protection->links);
    strings_clear(&protection->channels);
    map_clear(&protection->known, NULL);
}
