#include "proxy/dial/parent_memory.h"

enum {
    MOST_PARENTS = 256
};

struct parent_memory *parent_memory_of(struct parent_memories *all, const struct endpoint *parent)
{
    char text[ENDPOINT_TEXT_SIZE];
    struct span key = span_of(endpoint_format(parent, text));
    struct parent_memory *memory = map_get(&all->by_endpoint, key);
    if (memory)
        return memory;
    memory = all->by_endpoint.count < MOST_PARENTS ? malloc(sizeof *memory) : NULL;
    if (!memory || !map_add(&all->by_endpoint, key, memory)) {
        free(memory);
        memory = &all->spare;
    }
    *memory = (struct parent_memory){.login = LOGIN_BASIC};
    return memory;
}

void parent_memories_clear(struct parent_memories *all)
{
    map_clear(&all->by_endpoint, free);
}
