#include "proxy/dns/names.h"

#include <string.h>

/* Only .1 to .128 of each /24 are used: some programs reject addresses that end in 0 or 255. */
enum {
    NAMES_PER_BLOCK = 128,
    FIRST_OCTET = 198,
    SECOND_OCTET = 18,
};

struct name {
    struct ip address;
    char text[];
};

static struct name *add(struct names *names, const char *text)
{
    size_t number = names->by_name.count;
    struct name **grown =
        number < MOST_NAMES ? array_grow(names->by_number, number, sizeof(struct name *)) : NULL;
    if (!grown)
        return NULL;
    names->by_number = grown;
    size_t size = strlen(text) + 1;
    struct name *name = malloc(sizeof *name + size);
    if (!name || !map_add(&names->by_name, span_of(text), name)) {
        free(name);
        return NULL;
    }
    size_t block = number / NAMES_PER_BLOCK;
    name->address = (struct ip){4,
                                {FIRST_OCTET, (uint8_t)(SECOND_OCTET + block / 256), (uint8_t)block,
                                 (uint8_t)(1 + number % NAMES_PER_BLOCK)}};
    memcpy(name->text, text, size);
    return grown[number] = name;
}

bool names_address_of(struct names *names, const char *name, struct ip *address)
{
    const struct name *found = map_get(&names->by_name, span_of(name));
    if (!found && !(found = add(names, name)))
        return false;
    *address = found->address;
    return true;
}

struct host names_host_at(const struct names *names, const struct ip *address)
{
    size_t block = (size_t)(address->bytes[1] & 1) << 8 | address->bytes[2];
    size_t number = block * NAMES_PER_BLOCK + address->bytes[3] - 1;
    if (number >= names->by_name.count || !ip_equals(&names->by_number[number]->address, address))
        return host_from_address(address);
    struct host host = {0};
    text_format(host.name, sizeof host.name, "%s", names->by_number[number]->text);
    return host;
}

void names_clear(struct names *names)
{
    map_clear(&names->by_name, free);
    free(names->by_number);
    names->by_number = NULL;
}
