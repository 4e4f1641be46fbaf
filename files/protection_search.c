#include "files/protection_search.h"

#include "base/checked_stat.h"
#include "base/folder.h"
#include "files/folder_cache/cache.h"
#include "files/git/layout.h"
#include "files/protected_names.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

static void add_named(struct protection *protection, const char *folder, const char *name,
                      enum protection_class class, bool absent_too)
{
    char path[PATH_MAX];
    struct stat status;
    if (!path_join(path, folder, name))
        error_set_errno(&protection->failure, "cannot protect %s in %s", name, folder);
    else if (absent_too || checked_lstat(path, &status) == 0)
        protection_add_as(protection, path, class);
}

/* Protects the entry if its name is a well-known one there. */
static bool add_if_known(struct protection *protection, const char *folder, const char *name)
{
    const struct protected_name *known = protected_name_find(folder, name, protection->home);
    if (known)
        add_named(protection, folder, name, known->class, false);
    return known;
}

static void add_known_in(struct protection *protection, const char *parent, const char *name)
{
    char path[PATH_MAX];
    AUTO_FOLDER DIR *folder = path_join(path, parent, name) ? checked_opendir(path) : NULL;
    for (struct folder_entry entry; folder_next(folder, &entry);)
        if (protected_name_needs_folder(path, entry.name))
            add_if_known(protection, path, entry.name);
}

/* In lower case, because some file systems ignore the case of names. */
static bool list_lowered(const char *path, struct map *names)
{
    AUTO_FOLDER DIR *folder = checked_opendir(path);
    for (struct folder_entry entry; folder_next(folder, &entry);) {
        char name[NAME_MAX + 1];
        size_t length = strnlen(entry.name, NAME_MAX);
        for (size_t i = 0; i < length; i++)
            name[i] = (char)tolower((unsigned char)entry.name[i]);
        struct span key = {name, length};
        if (!map_get(names, key) && !map_add(names, key, names))
            return false;
    }
    return folder && !errno;
}

static void add_row(struct protection *protection, const char *folder,
                    const struct protected_name *row, bool may_exist, bool absent_too)
{
    char path[PATH_MAX];
    if (!may_exist && absent_too && path_join(path, folder, row->name))
        protection_add_missing(protection, path, row->class);
    else if (may_exist || absent_too)
        add_named(protection, folder, row->name, row->class, absent_too);
}

/* One listing rules out most names, which saves each launch a look-up for each. */
void protection_add_top(struct protection *protection, const char *folder, bool absent_too)
{
    struct map names = {0};
    bool is_listed = list_lowered(folder, &names);
    const char *searched = "";
    for (const struct protected_name *row = protected_names; row->name; row++) {
        char inner[PATH_MAX];
        if (protected_name_applies(row, folder, protection->home))
            add_row(protection, folder, row, !is_listed || map_get(&names, span_of(row->name)),
                    absent_too);
        if (!row->folder || protected_name_find(folder, row->folder, protection->home) ||
            !path_join(inner, folder, row->folder))
            continue;
        bool may_exist = !is_listed || map_get(&names, span_of(row->folder));
        if (absent_too)
            add_row(protection, inner, row, may_exist, true);
        else if (may_exist && strcmp(searched, row->folder) != 0)
            add_known_in(protection, folder, row->folder);
        searched = row->folder;
    }
    map_clear(&names, NULL);
}

static void search_folder(struct protection *protection, struct folder_cache *cache, int parent,
                          const char *name, char *path, unsigned depth);

/* The cache leaves out a folder unless is_plain_entry there knows what this looks for. */
static void search_entry(struct protection *protection, struct folder_cache *cache, int folder,
                         struct folder_entry entry, char *path, unsigned depth)
{
    bool is_channel = entry.type == DT_SOCK || entry.type == DT_FIFO;
    bool descends = entry.type == DT_DIR && depth && strcmp(entry.name, "node_modules") != 0;
    char link[PATH_MAX];
    if (entry.type == DT_LNK &&
        (!path_join(link, path, entry.name) || !strings_add(&protection->links, link)))
        error_set_errno(&protection->failure, "cannot search %s", path);
    if (add_if_known(protection, path, entry.name))
        return;
    if (protected_name_is_folder(entry.name))
        add_known_in(protection, path, entry.name);
    if (entry.name[0] == '.' && !strcmp(entry.name, ".git")) {
        git_layout_protect(protection, path);
    } else if (is_channel || descends) {
        size_t length = strlen(path);
        if (!path_append(path, entry.name) ||
            (is_channel && !strings_add(&protection->channels, path)))
            error_set_errno(&protection->failure, "cannot search %s", path);
        else if (descends)
            search_folder(protection, cache, folder, entry.name, path, depth - 1);
        path[length] = '\0';
    }
}

static void search_folder(struct protection *protection, struct folder_cache *cache, int parent,
                          const char *name, char *path, unsigned depth)
{
    if (folder_cache_skip(cache, path, NULL))
        return;
    AUTO_FOLDER DIR *folder = folder_open(parent, name);
    /* The workload could make it readable again, and what it holds is unknown. */
    if (!folder && errno == EACCES)
        protection_add(protection, path);
    else if (!folder && errno != ENOENT && errno != ENOTDIR)
        error_set_errno(&protection->failure, "cannot search %s", path);
    unsigned signs = 0;
    struct folder_visit visit = folder_cache_enter(cache, folder, path);
    for (struct folder_entry entry; folder_cache_next(&visit, &entry) && folder;) {
        signs |= git_layout_sign(entry.name);
        search_entry(protection, cache, dirfd(folder), entry, path, depth);
    }
    if (signs == GIT_SIGNS_OF_REPOSITORY)
        git_layout_protect_bare(protection, path);
}

void protection_search(struct protection *protection, const char *tree, unsigned depth)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s", tree);
    char kind[32];
    text_format(kind, sizeof kind, "launch%u", depth);
    struct folder_cache cache;
    folder_cache_open(&cache, protection->project_folder,
                      (struct folder_search){tree, kind, .lists_links = true});
    search_folder(protection, &cache, AT_FDCWD, tree, path, depth);
    folder_cache_close(&cache, !protection->failure.text[0]);
}
