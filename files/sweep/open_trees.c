#include "files/sweep/open_trees.h"

#include "base/checked_stat.h"
#include "base/fd.h"

#include <string.h>

bool open_trees_begin(struct open_trees *trees, const struct strings *paths, struct error *err)
{
    *trees = (struct open_trees){.at_launch = paths, .fds = calloc(paths->count + 1, sizeof(int))};
    for (size_t i = 0; i < paths->count; i++) {
        if (!trees->fds || !strings_add(&trees->now, paths->items[i]))
            return fail_memory(err);
        if ((trees->fds[i] = open(paths->items[i], O_PATH | O_NOFOLLOW | O_CLOEXEC)) < 0)
            return fail_errno(err, "cannot open %s", paths->items[i]);
    }
    return true;
}

void open_trees_locate(struct open_trees *trees)
{
    for (size_t i = 0; i < trees->now.count; i++) {
        char path[PATH_MAX];
        if (!checked_note(system_path_of(trees->fds[i], path)) ||
            !strcmp(path, trees->now.items[i]))
            continue;
        char *copy = strdup(path);
        checked_note(copy);
        if (!copy)
            continue;
        free(trees->now.items[i]);
        trees->now.items[i] = copy;
    }
}

static char *respell(const struct strings *from, const struct strings *to, const char *path,
                     char *out)
{
    for (size_t i = 0; i < to->count && i < from->count; i++)
        if (strcmp(from->items[i], to->items[i]) != 0 && path_is_within(path, from->items[i]) &&
            text_format(out, PATH_MAX, "%s%s", to->items[i], path + strlen(from->items[i])))
            return out;
    text_format(out, PATH_MAX, "%s", path);
    return out;
}

char *open_trees_path_now(const struct open_trees *trees, const char *path, char *out)
{
    return respell(trees->at_launch, &trees->now, path, out);
}

char *open_trees_path_at_launch(const struct open_trees *trees, const char *path, char *out)
{
    return respell(&trees->now, trees->at_launch, path, out);
}

void open_trees_clear(struct open_trees *trees)
{
    for (size_t i = 0; i < trees->now.count; i++)
        fd_close(&trees->fds[i]);
    free(trees->fds);
    strings_clear(&trees->now);
    *trees = (struct open_trees){0};
}
