#include "base/list.h"

#include <string.h>

void *array_grow(void *items, size_t count, size_t item_size)
{
    bool full = !items || (count >= 4 && (count & (count - 1)) == 0);
    if (!full)
        return items;
    size_t capacity = LARGER(2 * count, 4);
    return capacity > SIZE_MAX / item_size ? NULL : realloc(items, capacity * item_size);
}

bool strings_adopt(struct strings *list, char *text)
{
    char **items = text ? array_grow(list->items, list->count + 1, sizeof *items) : NULL;
    if (!items) {
        free(text);
        return false;
    }
    list->items = items;
    items[list->count++] = text;
    items[list->count] = NULL;
    return true;
}

bool strings_add(struct strings *list, const char *text)
{
    return strings_adopt(list, strdup(text));
}

bool strings_add_all(struct strings *list, const char *const *until_null)
{
    while (*until_null && strings_add(list, *until_null))
        until_null++;
    return !*until_null;
}

bool strings_contain(const struct strings *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (!strcmp(list->items[i], text))
            return true;
    return false;
}

void strings_remove(struct strings *list, size_t index)
{
    free(list->items[index]);
    memmove(&list->items[index], &list->items[index + 1], (list->count - index) * sizeof(char *));
    list->count--;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(struct strings *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, compare_strings);
}

void strings_clear(struct strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct strings){0};
}
