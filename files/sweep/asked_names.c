#include "files/sweep/asked_names.h"

#include <stdlib.h>

enum {
    BITS = 1 << 21, /* with 100,000 names, one in a hundred others is taken for one */
    BITS_OF_A_NAME = 2,
};

static uint32_t bit_of(enum asked_to what, const char *name, unsigned which)
{
    uint64_t hash = 0xcbf29ce484222325U + what * BITS_OF_A_NAME + which;
    do
        hash = (hash ^ hash >> 29 ^ (uint8_t)*name) * 0x9e3779b97f4a7c15U;
    while (*name++);
    return (uint32_t)(hash >> 32) % BITS;
}

void asked_names_add(struct asked_names *names, enum asked_to what, const char *name)
{
    if (!names->bits && !(names->bits = calloc(BITS / 8, 1))) {
        names->has_all = true;
        return;
    }
    for (unsigned i = 0; i < BITS_OF_A_NAME; i++) {
        uint32_t bit = bit_of(what, name, i);
        names->bits[bit / 8] |= (uint8_t)(1U << bit % 8);
    }
}

bool asked_names_have(const struct asked_names *names, enum asked_to what, const char *name)
{
    bool has_each = names->bits;
    for (unsigned i = 0; has_each && i < BITS_OF_A_NAME; i++) {
        uint32_t bit = bit_of(what, name, i);
        has_each = names->bits[bit / 8] >> bit % 8 & 1;
    }
    return has_each || names->has_all;
}
