#include "conf/values.h"

#include "conf/pac_setting.h"
#include "conf/parent_url.h"
#include "conf/request_rule.h"

#include <ctype.h>
#include <string.h>

bool value_check_rule(struct span value, struct error *err)
{
    struct rule rule;
    return span_starts_nocase(value, "@") || rule_parse(value, &rule, err);
}

bool value_check_group(struct span value, struct error *err)
{
    return rule_parse(span_from(value, span_find(value, " ") + 1), &(struct rule){0}, err);
}

bool value_check_private_rule(struct span value, struct error *err)
{
    struct rule rule = {0};
    if (!span_starts_nocase(value, "@") && !rule_parse(value, &rule, err))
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
    if (span_equals(value, "false"))
        return true;
    struct span word;
    bool valid = false;
    while (span_next_word(&value, ",", &word))
        if (!(valid = span_equals(word, "net") || span_equals(word, "file") ||
                      span_equals(word, "exec")))
            break;
    return valid ? true
                 : fail(err, "expected net, file or exec, or several with commas, as in net,file");
}

bool value_check_request_rule(struct span value, struct error *err)
{
    return request_rule_parse(value, &(struct request_rule){0}, err);
}

bool value_check_stripped_field(struct span value, struct error *err)
{
    bool frames = span_equals_nocase(value, "Content-Length") ||
                  span_equals_nocase(value, "Transfer-Encoding") ||
                  span_find(value, ":") < value.length;
    return !frames || fail(err, "expected the name of a header that a response can do without");
}

bool value_check_secret_source(struct span value, struct error *err)
{
    size_t name_length = span_find(value, "=");
    return (name_length && span_trim(span_from(value, name_length + 1)).length) ||
           fail(err, "expected the name of a variable, then '=' and a value");
}

/* Nothing is quoted, since the value itself may have been given by mistake. */
bool value_check_secret(struct span value, struct error *err)
{
    size_t name_length = span_find(value, "=");
    struct span rules = span_from(value, name_length + 1);
    bool valid = false;
    for (struct span word; name_length && span_next_word(&rules, RULE_SEPARATORS, &word);)
        if (!(valid = value_check_rule(word, err)))
            break;
    return valid || fail(err, "expected a variable and its hosts, as in GITHUB_TOKEN=api.test");
}

bool value_check_parent(struct span value, struct error *err)
{
    return parent_parse(value, &(struct parent){0}, err);
}

bool value_check_pac(struct span value, struct error *err)
{
    return pac_setting_check(value, err);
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

static bool reject(struct span value, const char *expected, struct error *err)
{
    return fail(err, "'%.*s' is not %s", (int)value.length, value.data, expected);
}

bool value_check_decimal(struct span value, struct error *err)
{
    return thousandths(value) || reject(value, "a number above zero, such as 30 or 2.5", err);
}

uint64_t value_thousandths(const char *decimal)
{
    return decimal ? thousandths(span_of(decimal)) : 0;
}

bool value_check_method(struct span value, struct error *err)
{
    return request_method_is_known(value) || reject(value, "a method, such as GET or POST", err);
}

bool value_check_count(struct span value, struct error *err)
{
    uint64_t number;
    return (span_to_number(value, 1 << 22, &number) && number) ||
           reject(value, "a whole number from 1 to 4194304", err);
}

bool value_check_depth(struct span value, struct error *err)
{
    return span_to_number(value, 64, &(uint64_t){0}) ||
           reject(value, "a whole number from 0 to 64", err);
}

unsigned value_number(const char *number)
{
    uint64_t read;
    return number && span_to_number(span_of(number), UINT32_MAX, &read) ? (unsigned)read : 0;
}

static uint64_t bytes(struct span text)
{
    static const char units[] = "kmgt";
    struct span number = {text.data, span_find(text, "kKmMgGtTbB")};
    struct span suffix = span_from(text, number.length);
    const char *unit = suffix.length ? strchr(units, tolower((unsigned char)suffix.data[0])) : NULL;
    suffix = span_from(suffix, unit != NULL);
    unsigned shift = unit ? 10 * (unsigned)(unit - units + 1) : 0;
    uint64_t scaled = thousandths(span_trim(number));
    bool valid = !suffix.length || span_equals_nocase(suffix, "b") ||
                 (unit && span_equals_nocase(suffix, "ib"));
    return valid && scaled <= UINT64_MAX >> shift ? (scaled << shift) / 1000 : 0;
}

bool value_check_size(struct span value, struct error *err)
{
    return bytes(value) >= 1 << 20 ||
           reject(value, "a size of at least 1M, such as 512M or 1.5G", err);
}

bool value_check_log_size(struct span value, struct error *err)
{
    return bytes(value) >= 64 << 10 || reject(value, "a size of at least 64K, such as 10M", err);
}

bool value_check_kept_files(struct span value, struct error *err)
{
    uint64_t count;
    return (span_to_number(value, 99, &count) && count) ||
           reject(value, "a number from 1 to 99", err);
}

bool value_check_fallback(struct span value, struct error *err)
{
    return span_equals(value, "fail") || span_equals(value, "warn") ||
           reject(value, "fail or warn", err);
}

bool value_check_backend(struct span value, struct error *err)
{
    return span_equals(value, "native") || span_equals(value, "docker") ||
           span_equals(value, "podman") || span_equals(value, "wasi") ||
           reject(value, "native, docker, podman or wasi", err);
}

/* An engine would take a leading dash for an option. */
bool value_check_image(struct span value, struct error *err)
{
    bool valid = value.length && value.length <= 512;
    for (size_t i = 0; valid && i < value.length; i++)
        valid = isalnum((unsigned char)value.data[i]) || (i && strchr("._-/:@", value.data[i]));
    return valid || reject(value, "an image's name, such as debian:12", err);
}

bool value_check_os(struct span value, struct error *err)
{
    return span_equals(value, "macos") ||
           reject(value, "macos, the one system that has profiles", err);
}

bool value_check_record(struct span value, struct error *err)
{
    static const char *const words[] = {"programs", "changes", "args", "reads", "none"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (span_equals(value, words[i]))
            return true;
    return reject(value, "programs, changes, args, reads or none", err);
}

bool value_check_kind(struct span value, struct error *err)
{
    char kind[16];
    text_format(kind, sizeof kind, "%.*s", (int)value.length, value.data);
    return value_lists("run,net,dns,http,progress,file,change,read,exec,syscall,policy", kind) ||
           reject(value,
                  "run, net, dns, http, progress, file, change, read, exec, syscall or policy",
                  err);
}

uint64_t value_bytes(const char *size)
{
    return size ? bytes(span_of(size)) : 0;
}

bool value_check_name(struct span value, struct error *err)
{
    bool valid = value.length && value.length <= 64;
    for (size_t i = 0; valid && i < value.length; i++)
        valid = isalnum((unsigned char)value.data[i]) || (i && strchr("._-", value.data[i]));
    return valid || reject(value, "a name of up to 64 letters, digits, '.', '_' and '-'", err);
}

bool value_check_level(struct span value, struct error *err)
{
    return span_equals(value, "permissive") || span_equals(value, "standard") ||
           span_equals(value, "private") || span_equals(value, "paranoid") ||
           reject(value, "permissive, standard, private or paranoid", err);
}

bool value_check_environment(struct span value, struct error *err)
{
    return span_equals(value, "auto") || span_equals(value, "nix") ||
           span_equals(value, "devenv") || span_equals(value, "direnv") ||
           span_equals(value, "devcontainer") || span_equals(value, "none") ||
           reject(value, "auto, nix, devenv, direnv, devcontainer or none", err);
}

/* nix would take a leading '-' for an option. */
bool value_check_tools(struct span value, struct error *err)
{
    return (value.length && value.data[0] != '-') || reject(value, "a folder or a flake", err);
}

bool value_check_variable(struct span value, struct error *err)
{
    return span_find(value, "=") == value.length || reject(value, "the name of a variable", err);
}

bool value_check_assignment(struct span value, struct error *err)
{
    return span_find(value, "=") > 0 || fail(err, "the variable has no name");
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
