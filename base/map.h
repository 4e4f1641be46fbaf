/* A hash table from byte strings, which it copies, to pointers. A zeroed map is empty. */
#pragma once

#include "base/text.h"

struct map {
    struct map_node **buckets;
    size_t bucket_count, count;
};

/* The same for the same key, but only within one process. */
uint64_t map_hash(struct span key);

void *map_get(const struct map *map, struct span key);

/* The key must not be in the map yet. False if memory ran out. */
MUST_USE bool map_add(struct map *map, struct span key, void *value);

void map_remove(struct map *map, struct span key);

/* Calls `visit` on each value, in no particular order. */
void map_visit(const struct map *map, void (*visit)(void *value, void *context), void *context);

/* `release`, if given, is called on each value. */
void map_clear(struct map *map, void (*release)(void *value));
