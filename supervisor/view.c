#include "supervisor/view.h"

#include "base/list.h"

#include <string.h>

bool view_add(struct view *view, enum view_kind kind, const char *path, struct error *err)
{
    struct view_entry *entries = array_grow(view->entries, view->count, sizeof *entries);
    if (!entries)
        return fail_memory(err);
    view->entries = entries;
    entries[view->count] = (struct view_entry){kind, strdup(path), view->count};
    if (!entries[view->count].path)
        return fail_memory(err);
    view->count++;
    return true;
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
