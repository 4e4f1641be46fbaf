#include "conf/values.h"

#include "conf/chain.h"
#include "conf/rule.h"

bool value_check_rule(struct span value, struct error *err)
{
    struct rule rule;
    return rule_parse(value, &rule, err);
}

bool value_check_private_rule(struct span value, struct error *err)
{
    struct rule rule;
    if (!rule_parse(value, &rule, err))
        return false;
    if (rule.kind == RULE_ANY)
        return fail(err, "'*' would turn the address guard off; name a block or a host");
    return true;
}

bool value_check_path(struct span value, struct error *err)
{
    return value.length ? true : fail(err, "the path is empty");
}

bool value_check_denial_kinds(struct span value, struct error *err)
{
    struct span word;
    bool valid = false;
    while (span_next_word(&value, ",", &word))
        if (!(valid = span_equals(word, "net") || span_equals(word, "file")))
            break;
    return valid ? true : fail(err, "expected net, file or net,file");
}

bool value_check_parent(struct span value, struct error *err)
{
    return parent_parse(value, &(struct parent){0}, err);
}

bool value_check_token(struct span value, struct error *err)
{
    if (value.length >= 16 && value.length < LOGIN_PART_SIZE)
        return true;
    return fail(err, "a token has 16 to 255 characters; `openssl rand -hex 16` makes one");
}

static bool read_port_pair(struct span value, struct port_pair *pair, struct error *err)
{
    struct span first = {value.data, span_find(value, ":")};
    struct span second = first.length < value.length ? span_from(value, first.length + 1) : first;
    if (port_parse(first, &pair->host, err) && port_parse(second, &pair->jail, err))
        return true;
    return fail_within(err, "'%.*s'", (int)value.length, value.data);
}

bool value_check_port(struct span value, struct error *err)
{
    return port_parse(value, &(uint16_t){0}, err) ||
           fail_within(err, "'%.*s'", (int)value.length, value.data);
}

bool value_check_port_pair(struct span value, struct error *err)
{
    return read_port_pair(value, &(struct port_pair){0}, err);
}

struct port_pair value_port_pair(const char *value)
{
    struct port_pair pair = {0};
    read_port_pair(span_of(value), &pair, &(struct error){0});
    return pair;
}

static bool read_listen_address(struct span value, struct endpoint *endpoint, struct error *err)
{
    struct span host;
    struct span port;
    host_split_port(value, &host, &port);
    uint64_t number;
    bool has_port = span_to_number(port.data ? port : host, UINT16_MAX, &number);
    *endpoint = (struct endpoint){host_from_address(&IP_LOOPBACK_V4), (uint16_t)number};
    bool has_host = port.data && host.length && !span_equals_nocase(host, "localhost");
    if (has_port &&
        (!has_host || (host_parse(host, &endpoint->host, err) && host_is_address(&endpoint->host))))
        return true;
    return fail(err, "'%.*s' is not a port, or an address and a port such as 127.0.0.1:3128",
                (int)value.length, value.data);
}

bool value_check_listen(struct span value, struct error *err)
{
    return read_listen_address(value, &(struct endpoint){0}, err);
}

struct endpoint value_listen_address(const char *value)
{
    struct endpoint endpoint;
    read_listen_address(span_of(value), &endpoint, &(struct error){0});
    return endpoint;
}

/* Reads a number with up to three decimals as thousandths; 0 if it is anything else. */
static uint64_t thousandths(struct span text)
{
    struct span whole = {text.data, span_find(text, ".")};
    struct span decimals = span_from(text, whole.length + 1);
    uint64_t units;
    uint64_t fraction = 0;
    if (!span_to_number(whole, UINT32_MAX, &units) || decimals.length > 3 ||
        (whole.length < text.length && !span_to_number(decimals, 999, &fraction)))
        return 0;
    for (size_t digits = decimals.length; digits < 3; digits++)
        fraction *= 10;
    return units * 1000 + fraction;
}

bool value_check_seconds(struct span value, struct error *err)
{
    if (thousandths(value))
        return true;
    return fail(err, "'%.*s' is not a number of seconds above zero, such as 30 or 2.5",
                (int)value.length, value.data);
}

uint64_t value_milliseconds(const char *seconds)
{
    return thousandths(span_of(seconds));
}

bool value_lists(const char *list, const char *word)
{
    struct span rest = span_of(list);
    struct span item;
    while (span_next_word(&rest, ",", &item))
        if (span_equals(item, word))
            return true;
    return false;
}
