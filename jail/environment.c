#include "jail/environment.h"

#include "base/system.h"
#include "ca/java_store.h"
#include "conf/agents.h"
#include "conf/values.h"
#include "jail/ports.h"
#include "jail/secret_variables.h"
#include "jail/tool_variables.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

/* All get an http:// URL: every client knows that scheme, while gRPC rejects socks5h://. */
static const char *const proxy_variables[] = {
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "FTP_PROXY", "GRPC_PROXY",
};

/* These name sockets of the host. Programs would try them, fail, and not fall back. */
static const char socket_variables[] =
    "SSH_AUTH_SOCK,SSH_AGENT_PID,GPG_AGENT_INFO,GNOME_KEYRING_CONTROL,"
    "DBUS_SESSION_BUS_ADDRESS,DBUS_SYSTEM_BUS_ADDRESS,DOCKER_HOST,CONTAINER_HOST,DISPLAY,"
    "WAYLAND_DISPLAY,XAUTHORITY,SESSION_MANAGER,PULSE_SERVER,SWAYSOCK,I3SOCK,TMUX,STY,NVIM,"
    "KITTY_LISTEN_ON,VSCODE_IPC_HOOK_CLI,VSCODE_GIT_IPC_HANDLE,NOTIFY_SOCKET,WSL_INTEROP";

/* Inherited even at the paranoid level, besides LC_* and the variables that name CAs. */
static const char basic_variables[] =
    "PATH,HOME,USER,LOGNAME,SHELL,PWD,TERM,COLORTERM,NO_COLOR,LANG,LANGUAGE,TZ,SSL_CERT_DIR";

static struct span name_of(const char *variable)
{
    return (struct span){variable, strcspn(variable, "=")};
}

static bool unset(struct strings *environment, const char *name)
{
    size_t before = environment->count;
    for (size_t i = before; i-- > 0;)
        if (span_equals(name_of(environment->items[i]), name))
            strings_remove(environment, i);
    return environment->count < before;
}

bool environment_set(struct strings *environment, const char *name, const char *value)
{
    unset(environment, name);
    return strings_adopt(environment, text_new("%s=%s", name, value));
}

static bool set_both_cases(struct strings *environment, const char *name, const char *value)
{
    char lower[32] = "";
    for (size_t i = 0; name[i] && i + 1 < sizeof lower; i++)
        lower[i] = (char)tolower((unsigned char)name[i]);
    return environment_set(environment, name, value) && environment_set(environment, lower, value);
}

/* Such as npm_config_https_proxy, which would win over ours and lead nowhere. */
static bool is_tool_proxy(struct span name)
{
    static const char *const endings[] = {"_http_proxy", "_https_proxy", "npm_config_proxy",
                                          "pip_proxy"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (name.length >= strlen(endings[i]) &&
            span_equals_nocase(span_from(name, name.length - strlen(endings[i])), endings[i]))
            return true;
    return false;
}

static bool point_at_proxy(struct strings *environment, const char *host)
{
    char url[32];
    text_format(url, sizeof url, "http://127.0.0.1:%u", PLAN_PROXY_PORT);
    for (size_t i = environment->count; i-- > 0;) {
        struct span name = name_of(environment->items[i]);
        if (!is_tool_proxy(name) || !strstr(environment->items[i], "://"))
            continue;
        if (!strings_adopt(environment, text_new("%.*s=%s", (int)name.length, name.data, url)))
            return false;
        strings_remove(environment, i);
    }
    for (size_t i = 0; i < COUNT_OF(proxy_variables); i++)
        if (!set_both_cases(environment, proxy_variables[i], url))
            return false;
    char own[320];
    text_format(own, sizeof own, "localhost,127.0.0.1,::1,0.0.0.0,%.*s", (int)strcspn(host, "."),
                host);
    return set_both_cases(environment, "NO_PROXY", own);
}

/* A short password counts only as a word of its own, since it may well be part of another. */
static bool holds_password(const char *variable, const char *password)
{
    size_t length = strlen(password);
    for (const char *at = variable; (at = strstr(at + 1, password));)
        if (length >= 8 || (strchr("=:\"' \t\n", at[-1]) && strchr("@\"';,& \t\r\n", at[length])))
            return true;
    return false;
}

static bool remove_secrets(struct strings *environment, struct file_plan *files,
                           const struct strings *passwords, struct error *err)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        if (option_table[id].is_secret && option_table[id].variable)
            unset(environment, option_table[id].variable);
    for (size_t p = 0; passwords && p < passwords->count; p++) {
        for (size_t i = environment->count; i-- > 0;) {
            struct span name = name_of(environment->items[i]);
            if (!name.length || !holds_password(environment->items[i], passwords->items[p]))
                continue;
            if (!files->quiet &&
                !file_plan_add_notice(
                    files,
                    text_new("%.*s holds the parent proxy's password, so the jail does not get it",
                             (int)name.length, name.data),
                    err))
                return false;
            strings_remove(environment, i);
        }
    }
    return true;
}

/* Wherever these led on the host is missing or read-only in the jail. */
static bool point_at_own_tmp(struct strings *environment, uid_t user)
{
    static const char *const names[] = {"TMPDIR", "TMP", "TEMP"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (unset(environment, names[i]) && !environment_set(environment, names[i], "/tmp"))
            return false;
    char runtime[32];
    text_format(runtime, sizeof runtime, RUNTIME_FOLDER_FORMAT, user);
    return !unset(environment, "XDG_RUNTIME_DIR") ||
           environment_set(environment, "XDG_RUNTIME_DIR", runtime);
}

static bool names_cas(const char *name)
{
    const char *const *variable = bundle_variables;
    while (*variable && strcmp(*variable, name) != 0)
        variable++;
    return *variable;
}

static bool is_inherited(const struct file_plan *files, const struct file_backend *backend,
                         const char *variable)
{
    char name[64];
    text_format(name, sizeof name, "%.*s", (int)name_of(variable).length, variable);
    if (value_lists(basic_variables, name) || text_starts_with(name, "LC_") || names_cas(name))
        return !backend->has_own_root || !value_lists("PATH,SHELL", name);
    if (!value_lists(socket_variables, name))
        return !files->paranoid && !backend->has_own_root;
    for (size_t i = 0; i < files->granted_sockets.count; i++)
        if (strstr(variable, files->granted_sockets.items[i]))
            return true;
    return false;
}

/* The user has the last word: even with other proxy variables, there is no other way out. */
static bool apply_options(struct strings *environment, const struct file_inputs *inputs)
{
    const struct settings *wanted = &inputs->config->settings[OPTION_ENV];
    for (size_t i = 0; i < wanted->count; i++) {
        const char *given = wanted->items[i].value;
        if (text_starts_with(wanted->items[i].source, SOURCE_AGENT))
            continue;
        const char *value =
            strchr(given, '=') ? strchr(given, '=') + 1 : file_inputs_variable(inputs, given);
        char *name = strndup(given, name_of(given).length);
        bool applied = name && (!value || environment_set(environment, name, value));
        free(name);
        if (!applied)
            return false;
    }
    return true;
}

const char *environment_value(const struct strings *environment, const char *name)
{
    for (size_t i = 0; i < environment->count; i++)
        if (span_equals(name_of(environment->items[i]), name))
            return span_from(span_of(environment->items[i]), strlen(name) + 1).data;
    return "";
}

/* Java takes the last value of an option, so the user's others survive. */
static bool point_java_at_store(struct strings *environment)
{
    for (const char *const *variable = java_variables; *variable; variable++) {
        const char *users = environment_value(environment, *variable);
        if (variable != java_variables && !strstr(users, "-Djavax.net.ssl.trustStore"))
            continue;
        char *options = text_new("%s%s-Djavax.net.ssl.trustStore=" TRUST_FOLDER "/" TRUST_FILE_JAVA
                                 " -Djavax.net.ssl.trustStoreType=JKS"
                                 " -Djavax.net.ssl.trustStorePassword=" JAVA_STORE_PASSWORD,
                                 users, *users ? " " : "");
        bool is_set = options && environment_set(environment, *variable, options);
        free(options);
        if (!is_set)
            return false;
    }
    return true;
}

static bool point_at_stores(struct strings *environment)
{
    for (const char *const *variable = bundle_variables; *variable; variable++) {
        bool adds_to_own = value_lists("NODE_EXTRA_CA_CERTS,DENO_CERT", *variable);
        if (!environment_set(environment, *variable,
                             adds_to_own ? TRUST_FOLDER "/" TRUST_FILE_EXTRA
                                         : TRUST_FOLDER "/" TRUST_FILE_ALL))
            return false;
    }
    return point_java_at_store(environment);
}

/*
 * Not all bundle_variables: git and npm need none, and would drop CAs that the user has configured.
 * These override each other, so a user who has set one gets only the weakest added.
 */
static bool point_at_bundle(struct strings *environment, const char *bundle)
{
    static const char *const names[] = {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE",
                                        "PIP_CERT", "CARGO_HTTP_CAINFO"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (*environment_value(environment, names[i]))
            return i == 0 || environment_set(environment, names[0], bundle);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!environment_set(environment, names[i], bundle))
            return false;
    return true;
}

/* From 1.27, this makes Go read SSL_CERT_FILE on any system. The user's settings follow, and win.
 */
static bool make_go_read_bundle(struct strings *environment)
{
    const char *users = environment_value(environment, "GODEBUG");
    char *settings = text_new("x509sslcertoverrideplatform=1%s%s", *users ? "," : "", users);
    bool is_set = settings && environment_set(environment, "GODEBUG", settings);
    free(settings);
    return is_set;
}

/* Even where the jail may use the service, that does not know the CA of inspection. */
static bool avoid_trust_service(struct strings *environment, const struct plan_inputs *inputs)
{
    const struct trust_service *service = inputs->backend->trust_service;
    if (!service || (config_flag(inputs->files.config, OPTION_TRUSTD) && !inputs->files.stores))
        return true;
    return point_at_bundle(environment, service->bundle) && make_go_read_bundle(environment);
}

static bool add_stand_ins(struct strings *environment, const struct stand_ins *stand_ins)
{
    for (size_t i = 0; i < stand_ins->count; i++) {
        const struct stand_in *one = &stand_ins->items[i];
        if (one->variable && !environment_set(environment, one->variable, one->text))
            return false;
    }
    return true;
}

static bool add_granted(struct strings *environment, const struct strings *granted)
{
    for (size_t i = 0; i + 1 < granted->count; i += 2)
        if (!environment_set(environment, granted->items[i], granted->items[i + 1]))
            return false;
    return true;
}

static void remove_unwanted(struct strings *environment, const struct config *config)
{
    const struct settings *unwanted = &config->settings[OPTION_UNSET];
    for (size_t i = 0; i < unwanted->count; i++)
        unset(environment, unwanted->items[i].value);
}

bool environment_build_unconfined(struct strings *environment, const struct config *config)
{
    for (char **variable = environ; *variable; variable++)
        if (!strings_add(environment, *variable))
            return false;
    if (!apply_options(environment,
                       &(struct file_inputs){.config = config, .environment = environ}))
        return false;
    remove_unwanted(environment, config);
    return true;
}

bool environment_build(struct strings *environment, struct file_plan *files,
                       const struct plan_inputs *inputs, struct error *err)
{
    const struct file_inputs *host = &inputs->files;
    for (char *const *variable = host->environment; variable && *variable; variable++)
        if (is_inherited(files, &host->backend, *variable) && !strings_add(environment, *variable))
            return fail_memory(err);
    if (!inputs->backend->lacks_network && !point_at_proxy(environment, host->host_name))
        return fail_memory(err);
    if (!secret_variables_remove(environment, files, host, err))
        return false;
    if (!add_granted(environment, &files->granted_variables) ||
        (files->agent && !add_granted(environment, &files->agent->variables)) ||
        !point_at_own_tmp(environment, host->user) || !apply_options(environment, host) ||
        !tool_variables_add(environment, host) || (host->stores && !point_at_stores(environment)) ||
        !avoid_trust_service(environment, inputs) || !add_stand_ins(environment, &host->stand_ins))
        return fail_memory(err);
    /* Or a delegated run would ask for all of these, whatever its --allow says. */
    if (config_flag(host->config, OPTION_DELEGATE))
        unset(environment, option_table[OPTION_ALLOW].variable);
    remove_unwanted(environment, host->config);
    return remove_secrets(environment, files, inputs->passwords, err);
}
