#include "files/held/paths.h"

#include <string.h>

/* Whether `path` is a well-known name that `named` stands for as a glob. */
static bool is_known_glob(const char *named, const char *path)
{
    size_t folder_length = (size_t)(path_basename(named) - named);
    const struct protected_name *known =
        strchr(named + folder_length, '*') ? protected_name_at(path, "") : NULL;
    return known && !strncmp(named, path, folder_length) &&
           path_basename(path) == path + folder_length &&
           !strcmp(known->name, named + folder_length);
}

/* The length of the outermost held path that `path` is or lies in, or 0. */
static size_t find_root(const struct protection *protection, const char *path)
{
    const struct strings *held = &protection->of_class[CLASS_HELD];
    size_t shortest = protection_match_glob(protection, path, CLASS_HELD);
    for (size_t i = 0; i < held->count; i++) {
        size_t length = path_is_within(path, held->items[i])  ? strlen(held->items[i])
                        : is_known_glob(held->items[i], path) ? strlen(path)
                                                              : 0;
        shortest = length && (!shortest || length < shortest) ? length : shortest;
    }
    return shortest;
}

static bool overlaps_any(const char *root, const struct strings *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        if (path_is_within(root, paths->items[i]) || path_is_within(paths->items[i], root))
            return true;
    return false;
}

/* A copy would show what is hidden there, and let the jail change what is read-only. */
static bool has_own_rules_inside(const struct file_plan *files, const char *root)
{
    for (size_t i = 0; i < files->view.count; i++) {
        const struct view_entry *entry = files->view.entries[i];
        if (path_is_within(entry->path, root) && !entry->is_fallback &&
            !(entry->is_protected && map_get(&files->protection.known, span_of(entry->path))))
            return true;
    }
    return false;
}

bool held_paths_find_root(const struct protection *protection, const char *path, char *root)
{
    size_t length = find_root(protection, path);
    text_format(root, PATH_MAX, "%.*s", (int)length, path);
    return length && !overlaps_any(root, &protection->of_class[CLASS_LOCKED]) &&
           !overlaps_any(root, &protection->lifted) &&
           !protection_match_glob(protection, path, CLASS_LOCKED);
}

enum held_place held_paths_find(const struct file_plan *files, const char *path, char *root)
{
    const struct protection *protection = &files->protection;
    char parent[PATH_MAX];
    if (!files->can_hold || !held_paths_find_root(protection, path, root) ||
        has_own_rules_inside(files, root) || !text_format(parent, sizeof parent, "%s", root) ||
        !path_to_parent(parent))
        return HELD_NOWHERE;
    const struct view_entry *holder = view_at(&files->view, parent);
    /* `apply` would take the overlay's copy of git's configuration for a new repository's. */
    if (holder->kind == VIEW_LAYER)
        return strings_contain(&protection->git_configs, root) ? HELD_NOWHERE : HELD_IN_LAYER;
    return holder->kind == VIEW_WRITE && path_is_within_any(parent, &files->trees) ? HELD_IN_STORE
                                                                                   : HELD_NOWHERE;
}

enum held_place held_paths_place(const struct file_plan *files, const char *path)
{
    char root[PATH_MAX];
    return held_paths_find(files, path, root);
}
