#include "files/apply/commit_groups.h"

#include "base/map.h"
#include "files/git/index.h"
#include "files/git/path.h"

#include <errno.h>
#include <string.h>

struct tracked {
    struct map entries; /* a submodule, or a folder of a sparse index, stands for all below it */
    struct map folders; /* those above the entries */
    bool is_everything; /* an index could not be read */
};

static void add_to(struct tracked *tracked, struct map *set, struct span path)
{
    if (!map_get(set, path) && !map_add(set, path, tracked))
        tracked->is_everything = true;
}

static void add_entry(const struct git_index_entry *entry, void *context)
{
    struct tracked *tracked = context;
    struct span path = {entry->path, strlen(entry->path) - text_ends_with(entry->path, "/")};
    add_to(tracked, &tracked->entries, path);
    for (size_t i = 0; i < path.length; i++)
        if (path.data[i] == '/')
            add_to(tracked, &tracked->folders, (struct span){path.data, i});
}

static void add_index(struct tracked *tracked, int side, const char *git_folder)
{
    char path[PATH_MAX];
    AUTO_BUFFER struct buffer index = {.limit = CHANGES_MOST_BYTES};
    if (path_join(path, git_folder, "index") && changes_read_file(side, path, &index))
        tracked->is_everything |= !git_index_read(buffer_span(&index), add_entry, tracked);
    else
        tracked->is_everything |= errno != ENOENT && errno != ENOTDIR;
}

static bool is_tracked(const struct tracked *tracked, const char *path)
{
    size_t length = strlen(path);
    for (size_t i = 1; i <= length; i++)
        if ((i == length || path[i] == '/') && map_get(&tracked->entries, (struct span){path, i}))
            return true;
    return tracked->is_everything || map_get(&tracked->folders, span_of(path));
}

static void gather(struct changes *changes, const char *git_folder, size_t *groups, size_t group)
{
    struct tracked tracked = {0};
    size_t tree_length = (size_t)(path_basename(git_folder) - git_folder);
    add_index(&tracked, changes->upper, git_folder);
    add_index(&tracked, changes->workspace, git_folder);
    for (size_t i = 0; i < changes->count; i++) {
        struct change *change = &changes->items[i];
        bool is_inside = changes_path_is_within(change->path, git_folder);
        change->is_selected |= is_inside;
        if (!groups[i] && (is_inside || (!strncmp(change->path, git_folder, tree_length) &&
                                         is_tracked(&tracked, change->path + tree_length))))
            groups[i] = group;
    }
    map_clear(&tracked.entries, NULL);
    map_clear(&tracked.folders, NULL);
}

void commit_groups_find(struct changes *changes, size_t *groups)
{
    size_t count = 0;
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        struct git_path git = git_path_of(change->path);
        bool moves_history = git.role == GIT_ROLE_REF || git.role == GIT_ROLE_PACKED_REFS ||
                             git.role == GIT_ROLE_INDEX || git.role == GIT_ROLE_HEAD;
        if (!moves_history || !change->is_selected || groups[i])
            continue;
        char git_folder[PATH_MAX];
        text_format(git_folder, sizeof git_folder, "%.*s", (int)git.folder_length, change->path);
        gather(changes, git_folder, groups, ++count);
    }
}
