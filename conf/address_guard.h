/* The address guard's classifier: which addresses are not on the public internet. */
#pragma once

#include "base/ip.h"

/* The addresses of this machine's own interfaces. */
struct own_addresses {
    struct ip *items;
    size_t count;
};

/* Words such as "a loopback address", or NULL if the address is public. */
const char *address_guard_classify(const struct ip *address, const struct own_addresses *own);
