/* Growing arrays, and a list of strings built on them. */
#pragma once

#include "base/compiler.h"

/*
 * Makes room for one more item in an array of `count`, and returns the array, or NULL with the
 * old one intact. The capacity follows from the count, so nobody stores it.
 */
MUST_USE void *array_grow(void *items, size_t count, size_t item_size);

/* Owns its strings. Once it has one, `items` ends in NULL, as argv and environ do. */
struct strings {
    char **items;
    size_t count;
};

/* Takes over `text`, also on failure. A NULL text fails, so an allocation can be passed in. */
MUST_USE bool strings_adopt(struct strings *list, char *text);
MUST_USE bool strings_add(struct strings *list, const char *text);
MUST_USE bool strings_add_all(struct strings *list, const char *const *until_null);
bool strings_contain(const struct strings *list, const char *text);
void strings_remove(struct strings *list, size_t index);
void strings_sort(struct strings *list);
void strings_clear(struct strings *list);

#define AUTO_STRINGS __attribute__((cleanup(strings_clear)))
