#include "supervisor/view.h"

#include "base/list.h"

#include <string.h>

static bool add(struct view *view, enum view_kind kind, const char *path, struct span content,
                struct error *err)
{
    struct view_entry *entries = array_grow(view->entries, view->count, sizeof *entries);
    if (!entries)
        return fail_memory(err);
    view->entries = entries;
    size_t path_size = strlen(path) + 1;
    char *copy = malloc(path_size + content.length);
    if (!copy)
        return fail_memory(err);
    memcpy(copy, path, path_size);
    memcpy(copy + path_size, content.data, content.length);
    entries[view->count] =
        (struct view_entry){kind, copy, view->count, {copy + path_size, content.length}};
    view->count++;
    return true;
}

bool view_add(struct view *view, enum view_kind kind, const char *path, struct error *err)
{
    return add(view, kind, path, span_of(""), err);
}

bool view_add_file(struct view *view, const char *path, struct span content, struct error *err)
{
    return add(view, VIEW_FILE, path, content, err);
}

static int compare_entries(const void *left, const void *right)
{
    const struct view_entry *a = left;
    const struct view_entry *b = right;
    int by_path = strcmp(a->path, b->path);
    return by_path ? by_path : a->order < b->order ? -1 : 1;
}

void view_settle(struct view *view)
{
    qsort(view->entries, view->count, sizeof *view->entries, compare_entries);
    size_t kept = 0;
    for (size_t i = 0; i < view->count; i++) {
        if (i + 1 < view->count && !strcmp(view->entries[i].path, view->entries[i + 1].path))
            free(view->entries[i].path);
        else
            view->entries[kept++] = view->entries[i];
    }
    view->count = kept;
}

void view_clear(struct view *view)
{
    for (size_t i = 0; i < view->count; i++)
        free(view->entries[i].path);
    free(view->entries);
    *view = (struct view){0};
}
