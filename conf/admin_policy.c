#include "conf/admin_policy.h"

#include "conf/admin_file.h"
#include "conf/admin_path.h"
#include "conf/ceiling.h"
#include "conf/ceiling_keys.h"
#include "conf/document.h"
#include "conf/json_keys.h"
#include "conf/pac_setting.h"
#include "conf/presets.h"
#include "conf/relative_paths.h"
#include "conf/values.h"

#include <string.h>

static bool add_setting(struct config *config, enum option_id id, const struct setting *setting,
                        struct error *err)
{
    return config_add(config, id, span_of(setting->value), setting->source, err);
}

static bool add_implied(struct config *config, enum option_id id, const char *value,
                        struct error *err)
{
    return config_add(config, id, span_of(value), ADMIN_POLICY_FILE, err);
}

static bool read_document(struct admin_policy *admin, struct span content, struct strings *remarks,
                          struct error *err)
{
    json_auto_t *root = document_parse_json(ADMIN_POLICY_FILE, content, err);
    json_auto_t *ceiling = json_incref(json_object_get(root, "ceiling"));
    json_object_del(root, "ceiling");
    struct json_place place = {&admin->own, ADMIN_POLICY_FILE, "", remarks, err, root, NULL};
    return root && json_keys_load(&place, root) &&
           (!ceiling || ceiling_keys_load(admin, place, ceiling));
}

/* With its own groups only: a user's could add any host to @github. */
static bool expand_groups(struct admin_policy *admin, struct error *err)
{
    const struct settings *groups = &admin->own.settings[OPTION_GROUP];
    for (size_t i = 0; i < groups->count; i++)
        if (!add_setting(&admin->ceiling, OPTION_GROUP, &groups->items[i], err))
            return false;
    /* To permit an agent is not to permit its hosts. */
    struct settings agents = admin->ceiling.settings[OPTION_AGENT];
    admin->ceiling.settings[OPTION_AGENT] = (struct settings){0};
    bool expanded = presets_expand(&admin->ceiling, err);
    admin->ceiling.settings[OPTION_AGENT] = agents;
    config_forget(&admin->ceiling, OPTION_GROUP);
    return expanded && presets_expand(&admin->own, err);
}

/* A user chooses $HOME, so a denial also holds in the account's home, and the log is only there. */
static bool pin_to_account(struct config *own, const struct project *project, struct error *err)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        bool is_pinned = option_only_restricts(id) || id == OPTION_AUDIT_LOG;
        for (size_t i = 0, count = is_pinned ? own->settings[id].count : 0; i < count; i++) {
            struct setting setting = own->settings[id].items[i];
            char path[PATH_MAX];
            const char *home = setting.value[0] == '~' ? admin_path_account_home() : "";
            if (home[0] && strcmp(home, project->home) != 0 &&
                text_format(path, sizeof path, "%s%s", home, setting.value + 1) &&
                !config_add(own, id, span_of(path), setting.source, err))
                return false;
        }
    }
    return true;
}

/* Finds at once what would otherwise fail in a user's run, or mean another file in each folder. */
static bool check_paths(const struct config *config, const struct project *project,
                        struct error *err)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const struct settings *paths = &config->settings[id];
        for (size_t i = 0; option_table[id].validate == value_check_path && i < paths->count; i++) {
            char path[PATH_MAX];
            if (!project_absolute_path(project, paths->items[i].value, path, err))
                return fail_within(err, "%s", paths->items[i].source);
            if (!option_adds_up(id) && !strchr("/~", paths->items[i].value[0]))
                return fail(err, "%s: the path must start with / or ~/", paths->items[i].source);
        }
    }
    return true;
}

/* Leaves no kind of traffic, and no exception, to the user's variables. */
static bool complete_parent(struct admin_policy *admin, struct error *err)
{
    struct config *own = &admin->own;
    const struct settings *permitted = &admin->ceiling.settings[OPTION_UPSTREAM_PROXY];
    const char *both = config_value(own, OPTION_UPSTREAM_PROXY);
    const char *http = both ? both : config_value(own, OPTION_UPSTREAM_HTTP);
    const char *https = both ? both : config_value(own, OPTION_UPSTREAM_HTTPS);
    if (!http && !https && admin->bounds[OPTION_UPSTREAM_PROXY])
        http = permitted->count ? permitted->items->value : "none";
    const char *pac = config_value(own, OPTION_UPSTREAM_PAC);
    if (pac_setting_path(pac) && !strchr("/~", *pac_setting_path(pac)))
        return fail(err, "%s: network.upstreamPac: the path must start with / or ~/",
                    ADMIN_POLICY_FILE);
    if (!http && !https && !pac_setting_is_on(pac))
        return true;
    /* Loopback never goes through a parent, so this entry only takes the place of $NO_PROXY. */
    return ((!http && !https) ||
            (add_implied(own, OPTION_UPSTREAM_HTTP, http ? http : https, err) &&
             add_implied(own, OPTION_UPSTREAM_HTTPS, https ? https : http, err))) &&
           (own->settings[OPTION_NO_PROXY].count ||
            add_implied(own, OPTION_NO_PROXY, "localhost", err));
}

/* A small size would rotate the records away. */
static bool complete_log(struct config *own, struct error *err)
{
    static const enum option_id retention[] = {OPTION_LOG_SIZE, OPTION_LOG_KEEP};
    for (size_t i = 0; own->settings[OPTION_AUDIT_LOG].count && i < COUNT_OF(retention); i++)
        if (!add_implied(own, retention[i], config_value(own, retention[i]), err))
            return false;
    return true;
}

/* Where the ceiling has a limit, a run that asks for none gets that one. */
static bool complete_limits(struct admin_policy *admin, struct error *err)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const struct setting *limit = ceiling_find_default(admin, id);
        if (limit && !add_setting(&admin->own, id, limit, err))
            return false;
    }
    return true;
}

bool admin_policy_parse(struct config *config, struct span content, const struct project *project,
                        struct strings *remarks, struct error *err)
{
    struct admin_policy *admin = config->admin = calloc(1, sizeof *admin);
    if (!admin)
        return fail_memory(err);
    admin->references = 1;
    struct config *own = &admin->own;
    return read_document(admin, content, remarks, err) && check_paths(own, project, err) &&
           check_paths(&admin->ceiling, project, err) && expand_groups(admin, err) &&
           pin_to_account(own, project, err) &&
           relative_paths_restrict(own, project, project->workspace, err) &&
           (!strcmp(project->outermost, project->workspace) ||
            relative_paths_restrict(own, project, project->outermost, err)) &&
           config_add(own, OPTION_PROTECT, span_of(ADMIN_POLICY_FILE), SOURCE_HOLDS_SETTINGS,
                      err) &&
           (!config_holds_password(own) ||
            config_add(own, OPTION_HIDE, span_of(ADMIN_POLICY_FILE), SOURCE_HOLDS_PASSWORD, err)) &&
           complete_parent(admin, err) && complete_log(own, err) && complete_limits(admin, err) &&
           ceiling_complete(admin, err);
}

bool admin_policy_load(struct config *config, const struct project *project,
                       struct strings *remarks, struct error *err)
{
    bool exists;
    AUTO_BUFFER struct buffer content = {0};
    return admin_file_read(&exists, &content, err) &&
           (!exists || admin_policy_parse(config, buffer_span(&content), project, remarks, err));
}

/* A company names the proxy, and each user has a login for it. */
static bool add_login_from_variables(struct config *config, struct error *err)
{
    static const char *const variables[] = {"https_proxy", "HTTPS_PROXY", "all_proxy",
                                            "ALL_PROXY",   "http_proxy",  "HTTP_PROXY"};
    const char *named = config_value(config, OPTION_UPSTREAM_HTTPS);
    for (size_t i = 0; named && !strchr(named, '@') && i < COUNT_OF(variables); i++) {
        const char *url = getenv(variables[i]);
        if (url && strchr(url, '@') && ceiling_is_same_parent(named, url) &&
            ceiling_is_same_parent(config_value(config, OPTION_UPSTREAM_HTTP), url))
            return config_add(config, OPTION_UPSTREAM_PROXY, span_of(url), variables[i], err);
    }
    return true;
}

static bool add_own(struct config *config, bool lists, struct error *err)
{
    for (enum option_id id = 0; config->admin && id < OPTION_COUNT; id++) {
        const struct settings *own = &config->admin->own.settings[id];
        for (size_t i = 0; option_adds_up(id) == lists && i < own->count; i++)
            if (!add_setting(config, id, &own->items[i], err))
                return false;
    }
    return true;
}

bool admin_policy_add_single_values(struct config *config, struct error *err)
{
    return add_own(config, false, err) && add_login_from_variables(config, err);
}

bool admin_policy_add_lists(struct config *config, struct error *err)
{
    return add_own(config, true, err);
}
