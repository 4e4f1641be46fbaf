#include "conf/srt_inspection.h"

#include "conf/values.h"

#include <string.h>

static bool remark(const struct json_place *place, const char *subject, const char *what)
{
    return strings_adopt(place->remarks, text_new("%s: %s %s", place->file, subject, what)) ||
           fail_memory(place->err);
}

static bool load_tls_member(const struct json_place *outer, const char *name, json_t *value)
{
    static const struct {
        const char *name;
        enum option_id option;
    } members[] = {
        {"caCertPath", OPTION_CA_CERT},
        {"caKeyPath", OPTION_CA_KEY},
        {"excludeDomains", OPTION_NO_INSPECT},
        {"extraCaCertPaths", OPTION_EXTRA_CA},
    };
    char key[256];
    struct json_place place = *outer;
    text_format(key, sizeof key, "%s.%s", outer->key, name);
    place.key = key;
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (!strcmp(name, members[i].name))
            return json_add_option(&place, members[i].option, value);
    return value_lists("maxTunnels,handshakeTimeoutMs", name)
               ? remark(&place, key, "is ignored: sandy-net has limits of its own")
               : json_reject(&place, "unknown key");
}

bool srt_load_tls(const struct json_place *place, const struct srt_key *key, json_t *value)
{
    (void)key;
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        if (!load_tls_member(place, json_object_iter_key(at), json_object_iter_value(at)))
            return false;
    return json_add_text_option(place, OPTION_INSPECT, "true");
}

/* Inspection always compares the Host with the tunnel's. */
bool srt_load_host_match(const struct json_place *place, const struct srt_key *key, json_t *value)
{
    (void)key;
    return json_is_false(value) || json_add_text_option(place, OPTION_INSPECT, "true");
}

bool srt_load_ambiguity(const struct json_place *place, const struct srt_key *key, json_t *value)
{
    const char *choice = json_string_value(value);
    if (!value_lists("refuse,asSpelled,normalize", choice))
        return json_reject(place, "expected \"refuse\", \"asSpelled\" or \"normalize\"");
    return !strcmp(choice, "refuse") ||
           remark(place, key->key, "is ignored: sandy-net stays stricter");
}

/* To allow writes is to allow reads too, and to deny reads is to deny writes too. */
bool srt_load_request_rules(const struct json_place *place, const struct srt_key *key, json_t *list)
{
    bool allows = text_starts_with(key->key, "network.allow");
    bool names_reads = text_ends_with(key->key, "Read");
    const char *methods = allows != names_reads ? "*" : allows ? "@read" : "@write";
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *given = json_string_value(json_array_get(list, i));
        char rule[1024];
        if (!given)
            return json_reject(place, "expected strings; rules with conditions are not supported");
        if (!text_format(rule, sizeof rule, "%s %s", methods, given))
            return json_reject(place, "the rule is too long");
        if (!json_add_text_option(place, allows ? OPTION_ALLOW_REQUEST : OPTION_DENY_REQUEST, rule))
            return false;
    }
    return !json_array_size(list) || !text_starts_with(key->key, "network.ask") ||
           remark(place, key->key, "denies: sandy-net asks about hosts, not requests");
}

static bool add_secret(const struct json_place *place, const char *name, json_t *hosts)
{
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const char *host = json_string_value(json_array_get(hosts, i));
        char secret[512];
        if (!host || !text_format(secret, sizeof secret, "%s=%s", name, host))
            return json_reject(place, "expected a list of hosts");
        if (!json_add_text_option(place, OPTION_SECRET, secret))
            return false;
    }
    return true;
}

/* What cannot be masked as asked is withheld, which is stricter. */
static bool mask_variable(const struct json_place *place, const char *name, json_t *entry)
{
    json_t *hosts = json_object_get(entry, "injectHosts");
    if (!hosts)
        hosts = json_object_get(json_object_get(place->root, "network"), "allowedDomains");
    const char *value = getenv(name);
    bool masks_a_part = json_object_get(entry, "extract") || json_object_get(entry, "decode") ||
                        json_object_get(entry, "maskClaims") ||
                        json_object_get(entry, "awsPairs") || json_object_get(entry, "sigv4");
    const char *problem = masks_a_part              ? "is withheld: only whole values can be masked"
                          : !json_array_size(hosts) ? "is withheld: it has no host to go to"
                          : value && strlen(value) < SECRET_LEAST_BYTES
                              ? "is withheld: it is too short to be masked"
                              : NULL;
    if (value && !problem)
        return add_secret(place, name, hosts);
    return json_add_text_option(place, OPTION_UNSET, name) &&
           (!problem || remark(place, name, problem));
}

static bool load_credential(const struct json_place *place, json_t *entry, bool is_file)
{
    const char *mode;
    json_t *subject = json_object_get(entry, is_file ? "path" : "name");
    json_t *path = is_file ? json_object_get(subject, "path") : NULL;
    const char *name = json_string_value(path ? path : subject);
    if (!name || json_unpack(entry, "{s:s}", "mode", &mode) < 0 || !value_lists("deny,mask", mode))
        return json_reject(place,
                           "each entry needs a name or path, and the mode \"deny\" or \"mask\"");
    for (void *at = json_object_iter(entry); at; at = json_object_iter_next(entry, at))
        if (!value_lists("name,path,mode,injectHosts,extract,decode,awsPairs,sigv4,"
                         "onExtractNoMatch,maskClaims,maskDuplicates",
                         json_object_iter_key(at)))
            return fail(place->err, "%s: %s: unknown key %s", place->file, place->key,
                        json_object_iter_key(at));
    bool masks = !strcmp(mode, "mask");
    if (masks && !is_file)
        return mask_variable(place, name, entry);
    return json_add_one(place, is_file ? OPTION_HIDE : OPTION_UNSET, subject) &&
           (!masks || remark(place, name, "is withheld: only variables can be masked"));
}

bool srt_load_credentials(const struct json_place *place, const struct srt_key *key, json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!load_credential(place, json_array_get(list, i), text_ends_with(key->key, "files")))
            return false;
    return true;
}
