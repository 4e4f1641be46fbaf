#include "conf/address_guard.h"

static const struct {
    struct ip_network network;
    const char *description;
} guarded[] = {
    {{{4, {0}}, 8}, "an unspecified address"},
    {{{4, {10}}, 8}, "a private address"},
    {{{4, {100, 64}}, 10}, "a carrier NAT address"},
    {{{4, {127}}, 8}, "a loopback address"},
    {{{4, {169, 254}}, 16}, "a link-local address"},
    {{{4, {172, 16}}, 12}, "a private address"},
    {{{4, {192, 0, 0}}, 24}, "a reserved address"},
    {{{4, {192, 168}}, 16}, "a private address"},
    {{{4, {224}}, 4}, "a multicast address"},
    {{{4, {240}}, 4}, "a reserved address"},
    {{{16, {0}}, 128}, "an unspecified address"},
    {{{16, {[15] = 1}}, 128}, "a loopback address"},
    {{{16, {0x00, 0x64, 0xff, 0x9b, 0x00, 0x01}}, 48}, "a local NAT64 address"},
    {{{16, {0xfc}}, 7}, "a unique-local address"},
    {{{16, {0xfe, 0x80}}, 10}, "a link-local address"},
    {{{16, {0xfe, 0xc0}}, 10}, "a site-local address"},
    {{{16, {0xff}}, 8}, "a multicast address"},
};

static const char *classify_as_spelled(const struct ip *address, const struct own_addresses *own)
{
    for (size_t i = 0; i < COUNT_OF(guarded); i++)
        if (ip_is_in(address, &guarded[i].network))
            return guarded[i].description;
    for (size_t i = 0; i < own->count; i++)
        if (ip_equals(address, &own->items[i]))
            return "an address of this machine";
    return NULL;
}

const char *address_guard_classify(const struct ip *address, const struct own_addresses *own)
{
    const char *description = classify_as_spelled(address, own);
    struct ip embedded;
    if (!description && ip_embedded_v4(address, &embedded))
        return classify_as_spelled(&embedded, own);
    return description;
}
