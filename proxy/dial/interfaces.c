#include "proxy/dial/interfaces.h"

#include "base/list.h"

#include <ifaddrs.h>

enum {
    CACHED_MS = 1000
};

static bool collect(struct own_addresses *own, const struct ifaddrs *list)
{
    for (; list; list = list->ifa_next) {
        struct ip address;
        if (!ip_from_socket_address(list->ifa_addr, &address, NULL))
            continue;
        struct ip *items = array_grow(own->items, own->count, sizeof *items);
        if (!items)
            return false;
        own->items = items;
        items[own->count++] = address;
    }
    return true;
}

const struct own_addresses *interfaces_current(struct interfaces *interfaces, uint64_t now_ms)
{
    if (now_ms < interfaces->stale_at)
        return &interfaces->own;
    interfaces_clear(interfaces);
    struct ifaddrs *list;
    if (getifaddrs(&list) < 0)
        return NULL;
    bool complete = collect(&interfaces->own, list);
    freeifaddrs(list);
    if (!complete)
        return NULL;
    interfaces->stale_at = now_ms + CACHED_MS;
    return &interfaces->own;
}

void interfaces_clear(struct interfaces *interfaces)
{
    free(interfaces->own.items);
    *interfaces = (struct interfaces){0};
}
