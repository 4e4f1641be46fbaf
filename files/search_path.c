#include "files/search_path.h"

#include "base/checked_stat.h"
#include "files/view_links.h"

#include <string.h>

/* The root and the home are also scratch folders at levels that leave out what PATH leads to. */
static bool is_in_private_folder(const struct file_plan *files, const char *path)
{
    const struct view_entry *holder = view_at(&files->view, path);
    return holder && holder->kind == VIEW_SCRATCH && holder->path[1] &&
           strcmp(holder->path, path) != 0 && strcmp(holder->path, files->project->home) != 0;
}

static bool is_hidden(const struct strings *hidden, const char *path)
{
    char real[PATH_MAX];
    for (size_t i = 0; i < hidden->count; i++)
        if (path_is_within(path, hidden->items[i]) ||
            (checked_realpath(hidden->items[i], real) && path_is_within(path, real)))
            return true;
    return false;
}

/* A jail may have planted a link on the way, to have a later run show a folder of its choice. */
static bool show(struct file_plan *files, const char *path, const struct strings *hidden,
                 struct error *err)
{
    char real[PATH_MAX];
    AUTO_STRINGS struct strings links = {0};
    if (!path_resolve(path, real, &links) || !checked_is_folder(real) || is_hidden(hidden, path) ||
        is_hidden(hidden, real))
        return true;
    for (size_t i = 0; i < links.count; i++) {
        if (file_plan_is_untrusted(files, links.items[i]))
            return true;
        if (is_in_private_folder(files, links.items[i]) &&
            !view_put_link(&files->view, links.items[i], false, err))
            return false;
    }
    return files->paranoid || !is_in_private_folder(files, real) ||
           view_put(&files->view, (struct view_entry){VIEW_READ, real, .is_optional = true}, err);
}

/* /var/run is a link to /run. */
static bool may_be_private(const struct file_plan *files, const char *path)
{
    return is_in_private_folder(files, path) || path_is_within(path, "/var/run");
}

bool search_path_show(struct file_plan *files, const struct file_inputs *inputs,
                      const struct strings *hidden, struct error *err)
{
    const char *list = file_inputs_variable(inputs, "PATH");
    if (!list || !inputs->backend.can_mount || inputs->backend.has_own_root)
        return true;
    struct span word;
    for (struct span rest = span_of(list); span_next_word(&rest, ":", &word);) {
        char path[PATH_MAX];
        if (word.data[0] == '/' &&
            text_format(path, sizeof path, "%.*s", (int)word.length, word.data) &&
            may_be_private(files, path) && !show(files, path, hidden, err))
            return false;
    }
    return true;
}
