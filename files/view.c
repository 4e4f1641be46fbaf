#include "files/view.h"

#include "base/path.h"

#include <string.h>

bool view_shares(const struct view *view, struct span content)
{
    uintptr_t offset = (uintptr_t)content.data - (uintptr_t)view->shared.data;
    return offset < view->shared.length && content.length <= view->shared.length - offset;
}

static struct view_entry *copy_entry(const struct view *view, struct view_entry entry)
{
    bool is_shared = view_shares(view, entry.content);
    size_t path_size = strlen(entry.path) + 1;
    struct view_entry *copy =
        calloc(1, sizeof *copy + path_size + (is_shared ? 0 : entry.content.length + 1));
    if (!copy)
        return NULL;
    char *text = (char *)(copy + 1);
    *copy = entry;
    copy->path = memcpy(text, entry.path, path_size);
    if (is_shared)
        return copy;
    copy->content.data = text + path_size;
    if (entry.content.length)
        memcpy(text + path_size, entry.content.data, entry.content.length);
    return copy;
}

bool view_put(struct view *view, struct view_entry entry, struct error *err)
{
    const struct view_entry *rival = map_get(&view->by_path, span_of(entry.path));
    if (rival &&
        (rival->rank > entry.rank || (rival->rank == entry.rank && rival->kind > entry.kind)))
        return true;
    struct view_entry **entries =
        array_grow(view->entries, view->count, sizeof(struct view_entry *));
    if (!entries)
        return fail_memory(err);
    view->entries = entries;
    if (!(entries[view->count] = copy_entry(view, entry)))
        return fail_memory(err);
    /* The loser stays in the list, where callers may still hold it, until view_sort. */
    map_remove(&view->by_path, span_of(entry.path));
    return map_add(&view->by_path, span_of(entry.path), entries[view->count++]) ? true
                                                                                : fail_memory(err);
}

struct view_entry *view_at(const struct view *view, const char *path)
{
    for (struct span prefix = span_of(path); prefix.length;) {
        struct view_entry *entry = map_get(&view->by_path, prefix);
        if (entry && entry->kind != VIEW_LINK && !entry->is_fallback)
            return entry;
        do
            prefix.length--;
        while (prefix.length > 1 && path[prefix.length] != '/');
    }
    return NULL;
}

bool view_upper_folder(const struct view_entry *layer, char *out)
{
    return path_join(out, layer->content.data, layer->is_layer_part ? "." : "upper");
}

bool view_pin_parents(struct view *view, const char *path, struct error *err)
{
    char parent[PATH_MAX];
    text_format(parent, sizeof parent, "%s", path);
    while (path_to_parent(parent) && !map_get(&view->pinned, span_of(parent))) {
        struct view_entry *tree = view_at(view, parent);
        if (view_writes_host(tree) && strcmp(tree->path, parent) != 0 &&
            !(map_add(&view->pinned, span_of(parent), tree) && strings_add(&tree->pins, parent)))
            return fail_memory(err);
    }
    return true;
}

static void free_entry(struct view_entry *entry)
{
    strings_clear(&entry->pins);
    free(entry);
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp((*(struct view_entry *const *)a)->path, (*(struct view_entry *const *)b)->path);
}

void view_sort(struct view *view)
{
    size_t kept = 0;
    for (size_t i = 0; i < view->count; i++) {
        if (map_get(&view->by_path, span_of(view->entries[i]->path)) == view->entries[i])
            view->entries[kept++] = view->entries[i];
        else
            free_entry(view->entries[i]);
    }
    view->count = kept;
    for (size_t i = 0; i < view->count; i++)
        strings_sort(&view->entries[i]->pins);
    if (view->count)
        qsort(view->entries, view->count, sizeof(struct view_entry *), compare_entries);
}

void view_clear(struct view *view)
{
    for (size_t i = 0; i < view->count; i++)
        free_entry(view->entries[i]);
    free(view->entries);
    map_clear(&view->by_path, NULL);
    map_clear(&view->pinned, NULL);
    *view = (struct view){0};
}
