#include "files/held/warning.h"

#include "files/held/host.h"
#include "files/held/passing.h"

#include <string.h>

enum {
    LONGEST_LIST = 600
};

/* A version that git does not have is an edit of the user's, which a commit should take. */
static bool is_behind(const struct held_index *index, const char *path,
                      struct snapshot_change change)
{
    return !held_index_has(index, change.path, change.old) &&
           (!change.old || (change.new &&held_index_has(index, change.path, change.new)) ||
            held_passing_is_in_git(path, change.old));
}

void held_warning_find(const struct held_copy *copy, const struct held_index *index,
                       const struct held_versions *versions, struct strings *paths)
{
    if (snapshot_file(&versions->jail, "") && held_host_look(copy) == HOST_PLACEHOLDER &&
        held_index_lists(index, "")) {
        (void)!strings_add(paths, copy->root);
        return;
    }
    struct snapshot_change change;
    for (size_t at = 0; snapshot_next_change(&versions->base, &versions->jail, &at, &change);) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "%s%s", copy->root, change.path);
        if (is_behind(index, path, change) &&
            (change.path[0] || held_host_look(copy) != HOST_ABSENT || held_index_lists(index, "")))
            (void)!strings_add(paths, path);
    }
}

void held_warning_print(const struct project *project, const struct strings *paths)
{
    char list[LONGEST_LIST + PATH_MAX] = "";
    size_t count = 0;
    for (; count < paths->count && strlen(list) < LONGEST_LIST; count++) {
        char quoted[PATH_MAX];
        char shown[PATH_MAX];
        text_shell_quote(quoted, sizeof quoted,
                         path_relative_to(paths->items[count], project->directory));
        text_append(list, sizeof list, " %s",
                    text_escape(shown, sizeof shown, quoted, strlen(quoted)));
    }
    if (count)
        notice(
            "warning: git has recorded changes to held files that yours lack, so `git commit -a`\n"
            "  or `git add -A` outside would undo them. See `sandy-net diff`%s, and first run:\n"
            "  sandy-net apply%s",
            count < paths->count ? ", which lists more" : "", list);
}
