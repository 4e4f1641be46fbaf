#include "base/ip.h"

#include <arpa/inet.h>
#include <string.h>

struct ip ip_from_bytes(const void *bytes, size_t length)
{
    static const uint8_t mapped[12] = {[10] = 0xff, [11] = 0xff};
    size_t skipped = length == 16 && !memcmp(bytes, mapped, sizeof mapped) ? sizeof mapped : 0;
    struct ip ip = {.length = (uint8_t)(length - skipped)};
    memcpy(ip.bytes, (const uint8_t *)bytes + skipped, ip.length);
    return ip;
}

bool ip_parse(struct span text, struct ip *ip)
{
    char copy[IP_TEXT_SIZE] = "";
    if (!text.length || text.length >= sizeof copy || memchr(text.data, '\0', text.length))
        return false;
    memcpy(copy, text.data, text.length);
    bool v6 = strchr(copy, ':');
    uint8_t bytes[16];
    if (inet_pton(v6 ? AF_INET6 : AF_INET, copy, bytes) != 1)
        return false;
    *ip = ip_from_bytes(bytes, v6 ? 16 : 4);
    return true;
}

char *ip_format(const struct ip *ip, char *out)
{
    inet_ntop(ip->length == 4 ? AF_INET : AF_INET6, ip->bytes, out, IP_TEXT_SIZE);
    return out;
}

bool ip_equals(const struct ip *a, const struct ip *b)
{
    return a->length == b->length && !memcmp(a->bytes, b->bytes, a->length);
}

bool ip_is_loopback(const struct ip *ip)
{
    return ip->length == 4 ? ip->bytes[0] == 127 : ip_equals(ip, &IP_LOOPBACK_V6);
}

struct ip ip_masked(const struct ip *ip, unsigned bits)
{
    struct ip masked = {.length = ip->length};
    memcpy(masked.bytes, ip->bytes, bits / 8);
    if (bits % 8)
        masked.bytes[bits / 8] = ip->bytes[bits / 8] & (uint8_t)(0xff00U >> bits % 8);
    return masked;
}

bool ip_is_in(const struct ip *ip, const struct ip_network *network)
{
    struct ip masked = ip_masked(ip, network->bits);
    return ip_equals(&masked, &network->base);
}

bool ip_embedded_v4(const struct ip *ip, struct ip *embedded)
{
    static const struct {
        struct ip_network network;
        size_t offset;
    } spellings[] = {
        {{{16, {0x00, 0x64, 0xff, 0x9b}}, 96}, 12}, /* NAT64, RFC 6052 */
        {{{16, {0x20, 0x02}}, 16}, 2},              /* 6to4, RFC 3056 */
        {{{16, {[8] = 0xff, [9] = 0xff}}, 96}, 12}, /* IPv4-translated, RFC 2765 */
        {{{16, {0}}, 96}, 12},                      /* IPv4-compatible, RFC 4291 */
    };
    for (size_t i = 0; i < COUNT_OF(spellings) && !ip_is_loopback(ip); i++) {
        if (ip_is_in(ip, &spellings[i].network)) {
            *embedded = ip_from_bytes(ip->bytes + spellings[i].offset, 4);
            return true;
        }
    }
    return false;
}

socklen_t ip_to_socket_address(const struct ip *ip, uint16_t port, union socket_address *out)
{
    memset(out, 0, sizeof *out);
    if (ip->length == 4) {
        out->v4.sin_family = AF_INET;
        out->v4.sin_port = htons(port);
        memcpy(&out->v4.sin_addr, ip->bytes, 4);
        return sizeof out->v4;
    }
    out->v6.sin6_family = AF_INET6;
    out->v6.sin6_port = htons(port);
    memcpy(&out->v6.sin6_addr, ip->bytes, 16);
    return sizeof out->v6;
}

bool ip_from_socket_address(const struct sockaddr *address, struct ip *ip, uint16_t *port)
{
    if (!address || (address->sa_family != AF_INET && address->sa_family != AF_INET6))
        return false;
    bool v4 = address->sa_family == AF_INET;
    union socket_address copy;
    memcpy(&copy, address, v4 ? sizeof copy.v4 : sizeof copy.v6);
    *ip = v4 ? ip_from_bytes(&copy.v4.sin_addr, 4) : ip_from_bytes(&copy.v6.sin6_addr, 16);
    if (port)
        *port = ntohs(v4 ? copy.v4.sin_port : copy.v6.sin6_port);
    return true;
}
