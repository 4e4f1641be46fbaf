#include "conf/srt.h"

#include "conf/srt_inspection.h"

#include <string.h>

static const char stricter[] = "sandy-net stays stricter";
static const char macos_only[] = "it is for macOS";
static const char no_helpers[] = "sandy-net has no helper programs";
static const char no_signing[] = "sandy-net signs no requests";
static const char always_jailed[] = "sandy-net runs every command in the jail";
static const char use_ceiling[] = "an administrator sets a ceiling in " ADMIN_POLICY_FILE;
static const char other_proxy[] =
    "sandy-net filters by itself; to chain to a proxy, use network.upstreamProxy";

static bool is_false_or_empty(json_t *value)
{
    return json_is_false(value) || (json_is_array(value) && !json_array_size(value));
}

static bool ignore(const struct json_place *place, const struct srt_key *key, json_t *value)
{
    char name[1024];
    json_place_name(place, name, sizeof name);
    return is_false_or_empty(value) ||
           strings_adopt(place->remarks, text_new("%s is ignored: %s", name, key->why)) ||
           fail_memory(place->err);
}

static bool ignore_if_false(const struct json_place *place, const struct srt_key *key,
                            json_t *value)
{
    return ignore(place, key, json_boolean(json_is_false(value)));
}

/* It is about Claude Code's own prompts. */
static bool skip(const struct json_place *place, const struct srt_key *key, json_t *value)
{
    (void)place, (void)key, (void)value;
    return true;
}

static bool load_must_jail(const struct json_place *place, const struct srt_key *key, json_t *value)
{
    (void)key;
    return json_is_false(value) || json_add_text_option(place, OPTION_IF_UNAVAILABLE, "fail");
}

static bool refuse(const struct json_place *place, const struct srt_key *key, json_t *value)
{
    return is_false_or_empty(value) || json_reject(place, key->why);
}

static bool load_default(const struct json_place *place, const struct srt_key *key, json_t *value)
{
    if (!strcmp(json_string_value(value), "deny"))
        return true;
    bool loosens = key->why && !strcmp(json_string_value(value), "allow");
    return loosens ? ignore(place, key, value) : json_reject(place, "expected \"deny\"");
}

static bool load_as_deny_rules(const struct json_place *place, const struct srt_key *key,
                               json_t *value)
{
    (void)key;
    return json_add_option(place, OPTION_DENY, value);
}

static bool load_strict(const struct json_place *place, const struct srt_key *key, json_t *value)
{
    (void)key;
    return json_is_false(value) || json_add_text_option(place, OPTION_ASK, "false");
}

static bool load_no_proxy(const struct json_place *place, const struct srt_key *key, json_t *value)
{
    (void)key;
    return json_add_text_option(place, OPTION_NO_PROXY, json_string_value(value));
}

static bool load_git_config(const struct json_place *place, const struct srt_key *key,
                            json_t *value)
{
    (void)key;
    return json_is_false(value) || json_add_text_option(place, OPTION_UNPROTECT, ".git/config");
}

static bool load_trustd(const struct json_place *place, const struct srt_key *key, json_t *value)
{
    (void)key;
    return json_is_false(value) || json_add_text_option(place, OPTION_TRUSTD, "true");
}

static bool load_namespaces(const struct json_place *place, const struct srt_key *key,
                            json_t *value)
{
    (void)key;
    return json_add_text_option(place, OPTION_ALLOW_NAMESPACES,
                                json_is_true(value) ? "true" : "false");
}

/* Even an empty list says that the workspace is not writable by itself. */
static bool load_writes(const struct json_place *place, const struct srt_key *key, json_t *value)
{
    (void)key;
    return json_add_text_option(place, OPTION_ONLY_LISTED_WRITES, "true") &&
           json_add_option(place, OPTION_WRITE_IF_PRESENT, value);
}

const struct srt_key srt_keys[] = {
    {"network.deniedResolvedAddresses", "array", load_as_deny_rules, NULL},
    {"network.strictAllowlist", "boolean", load_strict, NULL},
    {"network.default", "string", load_default, NULL},
    {"network.parentProxy.noProxy", "string", load_no_proxy, NULL},
    {"network.allowAllUnixSockets", "boolean", ignore, stricter},
    {"network.allowLocalPorts", "array", ignore, "it is for macOS; see network.hostPorts"},
    {"network.allowLocalBinding", "boolean", ignore, macos_only},
    {"network.allowMachLookup", "array", ignore, macos_only},
    {"network.tlsTerminate", "object", srt_load_tls, NULL},
    {"network.ambiguousRequestTarget", "string", srt_load_ambiguity, NULL},
    {"network.requireHostMatch", "boolean", srt_load_host_match, NULL},
    {"network.allowRead", "array", srt_load_request_rules, NULL},
    {"network.allowWrite", "array", srt_load_request_rules, NULL},
    {"network.askRead", "array", srt_load_request_rules, NULL},
    {"network.askWrite", "array", srt_load_request_rules, NULL},
    {"network.denyRead", "array", srt_load_request_rules, NULL},
    {"network.denyWrite", "array", srt_load_request_rules, NULL},
    {"network.httpProxyPort", "number", refuse, other_proxy},
    {"network.socksProxyPort", "number", refuse, other_proxy},
    {"network.mitmProxy", "object", refuse, other_proxy},
    {"filesystem.allowWrite", "array", load_writes, NULL},
    {"filesystem.allowGitConfig", "boolean", load_git_config, NULL},
    {"filesystem.disabled", "boolean", ignore, stricter},
    {"filesystem.default", "string", load_default, stricter},
    {"credentials.envVars", "array", srt_load_credentials, NULL},
    {"credentials.files", "array", srt_load_credentials, NULL},
    {"credentials.awsPairs", "array", ignore, no_signing},
    {"credentials.sigv4", "object", ignore, no_signing},
    {"credentials.allowPlaintextInject", "boolean", ignore, stricter},
    {"network.allowPlaintextHeaderSet", "boolean", ignore, stricter},
    {"default", "string", load_default, stricter},
    {"ignoreViolations", "object", ignore, "every violation is shown"},
    {"allowNestedUserNamespaces", "boolean", load_namespaces, NULL},
    {"enableWeakerNestedSandbox", "boolean", ignore, stricter},
    {"enableWeakerNetworkIsolation", "boolean", load_trustd, NULL},
    {"allowAppleEvents", "boolean", ignore, macos_only},
    {"allowPty", "boolean", ignore, macos_only},
    {"ripgrep", "object", ignore, no_helpers},
    {"seccomp", "object", ignore, no_helpers},
    {"bwrapPath", "string", ignore, no_helpers},
    {"socatPath", "string", ignore, no_helpers},
    {"javaAgentJarPath", "string", ignore, no_helpers},
    {"git", "object", ignore, no_helpers},
    {"windows", "object", ignore, "it is for Windows"},

    {"ceiling", "object", refuse, "only " ADMIN_POLICY_FILE " can have a ceiling"},

    /* Claude Code adds these. */
    {"sandbox", "object", refuse, "this belongs at the top of the file"},
    {"permissions", "object", refuse, "this belongs at the top of the file"},
    {"enabled", "boolean", ignore_if_false, always_jailed},
    {"enabledPlatforms", "array", ignore, always_jailed},
    {"excludedCommands", "array", ignore, always_jailed},
    {"allowUnsandboxedCommands", "boolean", ignore, always_jailed},
    {"autoAllowBashIfSandboxed", "boolean", skip, NULL},
    {"failIfUnavailable", "boolean", load_must_jail, NULL},
    {"network.allowManagedDomainsOnly", "boolean", ignore, use_ceiling},
    {"filesystem.allowManagedReadPathsOnly", "boolean", ignore, use_ceiling},
};
const size_t srt_key_count = COUNT_OF(srt_keys);

bool srt_load(const struct json_place *place, const struct srt_key *key, json_t *value)
{
    static const char *const types[] = {
        [JSON_OBJECT] = "object",  [JSON_ARRAY] = "array", [JSON_STRING] = "string",
        [JSON_INTEGER] = "number", [JSON_REAL] = "number", [JSON_TRUE] = "boolean",
        [JSON_FALSE] = "boolean",  [JSON_NULL] = "null",
    };
    char name[1024];
    if (strcmp(types[json_typeof(value)], key->type) != 0)
        return fail(place->err, "%s: expected the type %s",
                    json_place_name(place, name, sizeof name), key->type);
    return key->load(place, key, value);
}
