#include "conf/host.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <idn2.h>
#include <string.h>

enum {
    LONGEST_LABEL = 63,
    LONGEST_SPELLING = 4 * HOST_NAME_SIZE,
};

struct host host_from_address(const struct ip *address)
{
    struct host host = {.address = *address};
    ip_format(address, host.name);
    return host;
}

bool host_is_loopback(const struct host *host)
{
    if (host_is_address(host))
        return ip_is_loopback(&host->address);
    return !strcmp(host->name, "localhost") || text_ends_with(host->name, ".localhost");
}

static bool parse_ipv6(struct span text, struct host *host, struct error *err)
{
    if (text.length >= 2 && text.data[0] == '[' && text.data[text.length - 1] == ']')
        text = (struct span){text.data + 1, text.length - 2};
    struct ip address;
    if (span_find(text, ":") == text.length || !ip_parse(text, &address))
        return fail(err, "not a valid IPv6 address");
    *host = host_from_address(&address);
    return true;
}

static bool copy_name(struct span text, char *name, struct error *err)
{
    if (text.length && text.data[text.length - 1] == '.')
        text.length--;
    if (text.length >= HOST_NAME_SIZE)
        return fail(err, "the name is longer than %d characters", HOST_NAME_SIZE - 1);
    size_t label = 0;
    for (size_t i = 0; i < text.length; i++) {
        char letter = text.data[i];
        if (!isalnum((unsigned char)letter) && letter != '-' && letter != '_' && letter != '.')
            return fail(err, "a name holds only letters, digits, '-', '_' and '.'");
        if (letter == '.' && !label)
            return fail(err, "the name has an empty label");
        label = letter == '.' ? 0 : label + 1;
        if (label > LONGEST_LABEL)
            return fail(err, "a label is longer than %d characters", LONGEST_LABEL);
        name[i] = (char)tolower((unsigned char)letter);
    }
    name[text.length] = '\0';
    return label ? true : fail(err, text.length ? "the name has an empty label" : "no host");
}

static bool copy_international_name(struct span text, char *name, struct error *err)
{
    char spelling[LONGEST_SPELLING] = "";
    if (text.length >= sizeof spelling || memchr(text.data, '\0', text.length))
        return fail(err, "not a valid international name");
    memcpy(spelling, text.data, text.length);
    char *ascii = NULL;
    int result = idn2_to_ascii_8z(spelling, &ascii, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL);
    if (result != IDN2_OK)
        return fail(err, "not a valid international name: %s", idn2_strerror(result));
    bool copied = copy_name(span_of(ascii), name, err);
    idn2_free(ascii);
    return copied;
}

static bool is_ascii(struct span text)
{
    for (size_t i = 0; i < text.length; i++)
        if ((uint8_t)text.data[i] >= 0x80)
            return false;
    return true;
}

/* Resolvers and browsers read such a name as an IPv4 address, so it is never a name. */
static bool ends_in_number(const char *name)
{
    const char *dot = strrchr(name, '.');
    const char *label = dot ? dot + 1 : name;
    if (text_starts_with(label, "0x"))
        return !label[2 + strspn(label + 2, "0123456789abcdef")];
    return !label[strspn(label, "0123456789")];
}

bool host_parse(struct span text, struct host *host, struct error *err)
{
    *host = (struct host){0};
    if (span_find(text, ":[") < text.length)
        return parse_ipv6(text, host, err);
    if (!(is_ascii(text) ? copy_name : copy_international_name)(text, host->name, err))
        return false;
    if (!ends_in_number(host->name))
        return true;
    struct in_addr number;
    if (!inet_aton(host->name, &number))
        return fail(err, "not a valid IPv4 address");
    struct ip address = ip_from_bytes(&number, sizeof number);
    *host = host_from_address(&address);
    return true;
}

void host_split_port(struct span text, struct span *host, struct span *port)
{
    size_t skipped = span_starts_nocase(text, "[") ? span_find(text, "]") : 0;
    size_t colon = skipped + span_find(span_from(text, skipped), ":");
    struct span after = span_from(text, colon + 1);
    bool bare_ipv6 = !skipped && span_find(after, ":") < after.length;
    bool has_port = colon < text.length && !bare_ipv6;
    *host = (struct span){text.data, has_port ? colon : text.length};
    *port = has_port ? after : (struct span){NULL, 0};
}

bool port_parse(struct span text, uint16_t *port, struct error *err)
{
    uint64_t number;
    if (!span_to_number(text, UINT16_MAX, &number) || !number)
        return fail(err, "a port is a number from 1 to 65535");
    *port = (uint16_t)number;
    return true;
}

bool endpoint_parse(struct span text, uint16_t default_port, struct endpoint *endpoint,
                    struct error *err)
{
    struct span host;
    struct span port;
    host_split_port(text, &host, &port);
    endpoint->port = default_port;
    if (!host_parse(host, &endpoint->host, err))
        return false;
    if (port.length)
        return port_parse(port, &endpoint->port, err);
    return default_port ? true : fail(err, "the port is missing");
}

bool endpoint_equals(const struct endpoint *a, const struct endpoint *b)
{
    return a->port == b->port && !strcmp(a->host.name, b->host.name);
}

char *endpoint_format(const struct endpoint *endpoint, char out[ENDPOINT_TEXT_SIZE])
{
    bool bracketed = endpoint->host.address.length == 16;
    text_format(out, ENDPOINT_TEXT_SIZE, bracketed ? "[%s]" : "%s", endpoint->host.name);
    if (endpoint->port)
        text_append(out, ENDPOINT_TEXT_SIZE, ":%u", endpoint->port);
    return out;
}

struct span host_without_login(struct span authority)
{
    for (size_t at; (at = span_find(authority, "@")) < authority.length;)
        authority = span_from(authority, at + 1);
    return authority;
}
