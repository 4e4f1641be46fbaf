#include "base/map.h"

#include <string.h>

struct map_node {
    struct map_node *next;
    void *value;
    uint64_t hash;
    size_t length;
    char key[];
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93U;
    return hash ^ hash >> 32;
}

/* Eight bytes a step, seeded by address-space randomisation because the workload chooses some keys.
 */
uint64_t map_hash(struct span key)
{
    uint64_t hash = (uintptr_t)&map_hash + key.length;
    uint64_t word = 0;
    if (key.length < sizeof word) {
        for (size_t i = 0; i < key.length; i++)
            word = word << 8 | (uint8_t)key.data[i];
        return mix(hash, word);
    }
    /* The last word may overlap the one before, so that each is a single load. */
    for (size_t at = 0; at < key.length; at += sizeof word) {
        memcpy(&word, key.data + SMALLER(at, key.length - sizeof word), sizeof word);
        hash = mix(hash, word);
    }
    return hash;
}

static struct map_node **find_link(const struct map *map, struct span key)
{
    uint64_t hash = map_hash(key);
    struct map_node **link = &map->buckets[hash & (map->bucket_count - 1)];
    while (*link && !((*link)->hash == hash && (*link)->length == key.length &&
                      !memcmp((*link)->key, key.data, key.length)))
        link = &(*link)->next;
    return link;
}

void *map_get(const struct map *map, struct span key)
{
    const struct map_node *node = map->count ? *find_link(map, key) : NULL;
    return node ? node->value : NULL;
}

static void link_node(struct map *map, struct map_node *node)
{
    struct map_node **bucket = &map->buckets[node->hash & (map->bucket_count - 1)];
    node->next = *bucket;
    *bucket = node;
}

static bool grow(struct map *map)
{
    struct map grown = {.bucket_count = LARGER(2 * map->bucket_count, 16), .count = map->count};
    grown.buckets = calloc(grown.bucket_count, sizeof(struct map_node *));
    if (!grown.buckets)
        return false;
    for (size_t i = 0; i < map->bucket_count; i++) {
        for (struct map_node *node = map->buckets[i], *next; node; node = next) {
            next = node->next;
            link_node(&grown, node);
        }
    }
    free(map->buckets);
    *map = grown;
    return true;
}

bool map_add(struct map *map, struct span key, void *value)
{
    if (map->count == map->bucket_count && !grow(map))
        return false;
    struct map_node *node = malloc(sizeof *node + key.length);
    if (!node)
        return false;
    *node = (struct map_node){.value = value, .hash = map_hash(key), .length = key.length};
    memcpy(node->key, key.data, key.length);
    link_node(map, node);
    map->count++;
    return true;
}

void map_remove(struct map *map, struct span key)
{
    struct map_node **link = map->count ? find_link(map, key) : NULL;
    if (!link || !*link)
        return;
    struct map_node *node = *link;
    *link = node->next;
    free(node);
    map->count--;
}

void map_visit(const struct map *map, void (*visit)(void *value, void *context), void *context)
{
    for (size_t i = 0; i < map->bucket_count; i++)
        for (const struct map_node *node = map->buckets[i]; node; node = node->next)
            visit(node->value, context);
}

void map_clear(struct map *map, void (*release)(void *value))
{
    for (size_t i = 0; i < map->bucket_count; i++) {
        for (struct map_node *node = map->buckets[i], *next; node; node = next) {
            next = node->next;
            if (release)
                release(node->value);
            free(node);
        }
    }
    free(map->buckets);
    *map = (struct map){0};
}
