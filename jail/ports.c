#include "jail/ports.h"

#include "conf/request_rule.h"
#include "conf/values.h"

bool ports_contain(const struct ports *ports, uint16_t port)
{
    for (size_t i = 0; i < ports->count; i++)
        if (ports->items[i] == port)
            return true;
    return false;
}

static bool add(struct ports *ports, uint16_t port)
{
    if (ports_contain(ports, port))
        return true;
    if (ports->count == COUNT_OF(ports->items))
        return false;
    ports->items[ports->count++] = port;
    return true;
}

static bool is_reserved(uint16_t port)
{
    return port == 53 || port == PLAN_PROXY_PORT || port == PLAN_CAPTURE_PORT;
}

bool ports_of_host(struct ports *ports, const struct config *config, struct error *err)
{
    const struct settings *granted = &config->settings[OPTION_HOST_PORT];
    for (size_t i = 0; i < granted->count; i++) {
        uint16_t port = value_port_pair(granted->items[i].value).host;
        if (is_reserved(port))
            return fail(err, "--host-port %u: sandy-net itself uses that port in the jail", port);
        if (!add(ports, port))
            return fail(err, "--host-port: at most %zu ports", COUNT_OF(ports->items));
    }
    const struct settings *published = &config->settings[OPTION_PUBLISH];
    for (size_t i = 0; i < published->count; i++) {
        uint16_t port = value_port_pair(published->items[i].value).jail;
        if (is_reserved(port) || ports_contain(ports, port))
            return fail(err, "--publish %s: in the jail, port %u is in use by %s",
                        published->items[i].value, port,
                        is_reserved(port) ? "sandy-net itself" : "--host-port");
    }
    return true;
}

bool ports_published_unchanged(struct ports *ports, const struct config *config, const char *reason,
                               struct error *err)
{
    const struct settings *published = &config->settings[OPTION_PUBLISH];
    for (size_t i = 0; i < published->count; i++) {
        struct port_pair pair = value_port_pair(published->items[i].value);
        if (pair.host != pair.jail)
            return fail(err, "--publish %s is not available %s; publish %u as it is",
                        published->items[i].value, reason, pair.jail);
        if (!add(ports, pair.jail))
            return fail(err, "--publish: at most %zu ports", COUNT_OF(ports->items));
    }
    return true;
}

void ports_named_in_rules(struct ports *ports, const struct config *config)
{
    *ports = (struct ports){{22, HTTP_PORT, HTTPS_PORT}, 3};
    const struct settings *allowed = &config->settings[OPTION_ALLOW];
    const struct settings *requests = &config->settings[OPTION_ALLOW_REQUEST];
    for (size_t i = 0; i < requests->count; i++) {
        struct request_rule rule;
        if (request_rule_parse(span_of(requests->items[i].value), &rule, &(struct error){0}) &&
            rule.hosts.first_port == rule.hosts.last_port && !is_reserved(rule.hosts.first_port))
            add(ports, rule.hosts.first_port);
    }
    /* Single ports first, so that one wide range cannot crowd them out. */
    for (int ranges = 0; ranges < 2; ranges++) {
        for (size_t i = 0; i < allowed->count; i++) {
            struct span text = span_of(allowed->items[i].value);
            struct rule rule;
            if (span_find(text, ":") == text.length ||
                !rule_parse(text, &rule, &(struct error){0}) ||
                (rule.first_port == 1 && rule.last_port == UINT16_MAX) ||
                ranges != (rule.first_port < rule.last_port))
                continue;
            for (unsigned port = rule.first_port; port <= rule.last_port; port++)
                if (!is_reserved((uint16_t)port) && !add(ports, (uint16_t)port))
                    return;
        }
    }
}

void ports_leave_published(struct ports *ports, const struct config *config)
{
    const struct settings *published = &config->settings[OPTION_PUBLISH];
    for (size_t i = 0; i < published->count; i++)
        for (size_t at = ports->count; at-- > 0;)
            if (ports->items[at] == value_port_pair(published->items[i].value).jail)
                ports->items[at] = ports->items[--ports->count];
}
