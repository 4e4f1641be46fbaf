#include "files/protection_search.h"

#include "base/checked_stat.h"
#include "base/folder.h"
#include "files/git_layout.h"
#include "files/protected_names.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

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
        if (protected_name_matches_agent(entry.name))
            add_named(protection, path, entry.name, false);
    for (size_t i = 0; absent_too && protected_agent_names[i]; i++)
        add_named(protection, path, protected_agent_names[i], true);
}

void protection_add_top(struct protection *protection, const char *folder, bool absent_too)
{
    for (size_t i = 0; protected_names[i]; i++)
        add_named(protection, folder, protected_names[i], absent_too);
    add_agent_files(protection, folder, absent_too);
    for (size_t i = 0; !strcmp(path_basename(folder), AGENT_FOLDER) && protected_agent_names[i];
         i++)
        add_named(protection, folder, protected_agent_names[i], absent_too);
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
    } else if (protected_name_matches(entry.name) || (text_ends_with(path, "/" AGENT_FOLDER) &&
                                                      protected_name_matches_agent(entry.name))) {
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
