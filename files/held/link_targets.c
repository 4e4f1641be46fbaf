#include "files/held/link_targets.h"

#include "base/checked_stat.h"
#include "base/folder.h"
#include "files/held/store.h"

#include <errno.h>
#include <string.h>

enum {
    MOST_ENTRIES = 2000 /* of one held folder */
};

struct search {
    struct protection *protection;
    const struct strings *trees;
    const char *workspace; /* NULL unless it counts as a tree */
};

static bool is_in_tree(const struct search *search, const char *path)
{
    return path_is_within_any(path, search->trees) ||
           (search->workspace && path_is_within(path, search->workspace));
}

static bool is_exposed(const struct search *search, const char *path)
{
    return is_in_tree(search, path) && !protection_covering(search->protection, path);
}

static void add_target(const struct search *search, const char *root, const char *link)
{
    struct protection *protection = search->protection;
    char real[PATH_MAX];
    AUTO_STRINGS struct strings way = {0};
    if (protection_is_lifted(protection, link))
        return;
    bool has_target =
        path_resolve(link, real, &way) || errno == ENOENT || errno == ENOTDIR || errno == EACCES;
    for (size_t i = 0; i < way.count; i++) {
        if (protection->project_folder &&
            held_store_is_placeholder(protection->project_folder, way.items[i])) {
            if (is_exposed(search, way.items[i]))
                protection_add_missing(protection, way.items[i], CLASS_HELD);
            return;
        }
        if (is_exposed(search, way.items[i]))
            protection_add_link(protection, way.items[i]);
    }
    /* To hold a folder above would take the project itself from the jail. */
    if (!has_target || !is_exposed(search, real) || path_is_within(root, real))
        return;
    protection_add_as(protection, real, CLASS_HELD);
    protection_add_reference(protection, root, link);
}

/* Level by level, so that a large subfolder does not keep the search from the top ones. */
static void search_root(const struct search *search, const char *root)
{
    AUTO_STRINGS struct strings folders = {0};
    bool has_memory = strings_add(&folders, root);
    size_t left = MOST_ENTRIES;
    for (size_t i = 0; left && i < folders.count; i++) {
        AUTO_FOLDER DIR *folder = checked_opendir(folders.items[i]);
        for (struct folder_entry entry; left && folder_next(folder, &entry); left--) {
            char path[PATH_MAX];
            if (!path_join(path, folders.items[i], entry.name))
                continue;
            if (entry.type == DT_LNK)
                add_target(search, root, path);
            else if (entry.type == DT_DIR && strcmp(entry.name, "node_modules") != 0)
                has_memory &= strings_add(&folders, path);
        }
    }
    if (!has_memory)
        error_set(&search->protection->failure, "out of memory");
}

void held_link_targets_add(struct file_plan *files, bool whole_workspace)
{
    struct protection *protection = &files->protection;
    struct search search = {protection, &files->trees,
                            whole_workspace ? files->project->workspace : NULL};
    struct map searched = {0};
    /* The list grows by the targets, which may have symlinks of their own. */
    for (size_t i = 0; i < protection->found_held.count; i++) {
        const char *root = protection->found_held.items[i];
        if (!is_in_tree(&search, root) || map_get(&searched, span_of(root)))
            continue;
        if (map_add(&searched, span_of(root), &searched))
            search_root(&search, root);
        else
            error_set(&protection->failure, "out of memory");
    }
    map_clear(&searched, NULL);
}
