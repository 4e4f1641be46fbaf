#include "conf/ceiling.h"

#include "base/system.h"
#include "conf/admin_path.h"
#include "conf/agents.h"
#include "conf/command_rule.h"
#include "conf/pac_setting.h"
#include "conf/parent_url.h"
#include "conf/rule.h"
#include "conf/strictness.h"
#include "conf/values.h"

#include <string.h>

/* Each is a way out of the jail that the proxy does not see. */
static const enum option_id ways_round_the_proxy[] = {
    OPTION_UNIX_SOCKET,
    OPTION_SSH_AGENT,
    OPTION_GPG_AGENT,
    OPTION_TRUSTD,
};

bool ceiling_never_bounds(enum option_id id)
{
    return option_only_restricts(id) || option_table[id].shape == SHAPE_PAIRS ||
           id == OPTION_DENY_REQUEST || id == OPTION_STRIP_FIELD || id == OPTION_UNSET;
}

enum option_id ceiling_option_for(enum option_id id)
{
    return id == OPTION_WRITE_IF_PRESENT                               ? OPTION_WRITE
           : id == OPTION_REOPEN                                       ? OPTION_READ
           : id == OPTION_EXTRA_CA                                     ? OPTION_UPSTREAM_CA
           : id == OPTION_UPSTREAM_HTTP || id == OPTION_UPSTREAM_HTTPS ? OPTION_UPSTREAM_PROXY
                                                                       : id;
}

bool ceiling_is_same_parent(const char *a, const char *b)
{
    struct parent one = {0};
    struct parent other = {0};
    struct error err;
    return parent_parse(span_of(a), &one, &err) && parent_parse(span_of(b), &other, &err) &&
           one.protocol == other.protocol &&
           (!one.protocol || endpoint_equals(&one.endpoint, &other.endpoint));
}

static bool covers_rule(const char *outer_text, const char *inner_text)
{
    struct rule outer;
    struct rule inner;
    struct error err;
    return rule_parse(span_of(outer_text), &outer, &err) &&
           rule_parse(span_of(inner_text), &inner, &err) && rule_covers(&outer, &inner);
}

static bool name_same_variable(const char *a, const char *b)
{
    size_t length = strcspn(a, "=");
    return length == strcspn(b, "=") && !strncmp(a, b, length);
}

static bool covers(enum option_id id, const char *entry, const char *value)
{
    if (!strcmp(entry, value) || strictness_is_at_least(id, value, entry))
        return true;
    if (id == OPTION_UPSTREAM_PROXY)
        return ceiling_is_same_parent(entry, value);
    if (id == OPTION_ALLOW_COMMAND)
        return command_rule_may_cover(entry, value);
    if (id == OPTION_ENV)
        return !strchr(entry, '=') && name_same_variable(entry, value);
    if (id == OPTION_SECRET)
        return name_same_variable(entry, value) &&
               covers_rule(strchr(entry, '=') + 1, strchr(value, '=') + 1);
    return (option_table[id].validate == value_check_rule || id == OPTION_NO_PROXY) &&
           covers_rule(entry, value);
}

static bool is_listed(const struct admin_policy *admin, enum option_id id, const char *value)
{
    const struct settings *entries = &admin->ceiling.settings[id];
    for (size_t i = 0; i < entries->count; i++)
        if (covers(id, entries->items[i].value, value))
            return true;
    return false;
}

static bool lists_path(const struct admin_policy *admin, const struct project *project,
                       enum option_id id, const char *real)
{
    const struct settings *entries = &admin->ceiling.settings[id];
    for (size_t i = 0; i < entries->count; i++)
        if (admin_path_covers(project, entries->items[i].value, real))
            return true;
    return false;
}

static bool refuse(const struct admin_policy *admin, enum option_id id, const char *value,
                   struct error *err)
{
    char shown[512];
    enum option_id bound = ceiling_option_for(id);
    config_show(id, value, shown, sizeof shown);
    if (option_is_kept_from_log(id))
        shown[strcspn(shown, "=")] = '\0';
    error_set(err, "%s does not permit %s", ADMIN_POLICY_FILE,
              option_table[id].shape == SHAPE_FLAG ? "this" : shown);
    const char *fixed =
        option_adds_up(id) || !admin->own.settings[id].count ? NULL : config_value(&admin->own, id);
    if (fixed)
        return fail_advising(err, "It sets %s to %s.", option_table[id].key,
                             config_show(id, fixed, shown, sizeof shown));
    return fail_advising(err, "Its administrator can permit that under ceiling.%s.",
                         option_table[bound].key);
}

/* The workspace is writable without any option, and `doctor` shows a jail this program. */
static bool admits_path(const struct admin_policy *admin, const struct project *project,
                        enum option_id id, const char *real)
{
    char program[PATH_MAX];
    if (id != OPTION_WRITE && id != OPTION_READ)
        return !admin->bounds[id] || lists_path(admin, project, id, real);
    if ((path_is_within(real, project->workspace) &&
         admin_path_is_project(project, project->workspace)) ||
        lists_path(admin, project, OPTION_WRITE, real))
        return true;
    /* What can be written can be read. */
    return (id == OPTION_READ || !admin->bounds[OPTION_WRITE]) &&
           (!admin->bounds[OPTION_READ] || lists_path(admin, project, OPTION_READ, real) ||
            (id == OPTION_READ && system_own_path(program) && !strcmp(program, real)));
}

bool ceiling_check_path(const struct admin_policy *admin, const struct project *project,
                        enum option_id id, const char *real, struct error *err)
{
    enum option_id bound = ceiling_option_for(id);
    return !admin || admits_path(admin, project, bound, real) ||
           refuse(admin, admin->bounds[bound] ? id : OPTION_READ, real, err);
}

/* What a glob or a list of sockets stands for is known only to the file planner. */
static bool check_given_path(const struct admin_policy *admin, const struct project *project,
                             enum option_id id, const char *value, struct error *err)
{
    char path[PATH_MAX];
    char real[PATH_MAX];
    if (!option_adds_up(id) && is_listed(admin, id, value))
        return true;
    if (id == OPTION_WRITE_IF_PRESENT || id == OPTION_UNIX_SOCKET ||
        !project_absolute_path(project, value, path, &(struct error){0}))
        return true;
    bool exists = path_resolve(path, real, NULL);
    return (!exists && option_adds_up(id)) || ceiling_check_path(admin, project, id, real, err);
}

static bool denies_host_port(const struct admin_policy *admin, const char *port)
{
    const struct settings *denied = &admin->own.settings[OPTION_DENY];
    const struct host spellings[] = {{.name = "localhost"},
                                     host_from_address(&IP_LOOPBACK_V4),
                                     host_from_address(&IP_LOOPBACK_V6)};
    for (size_t i = 0; i < denied->count; i++) {
        struct rule rule;
        if (!rule_parse(span_of(denied->items[i].value), &rule, &(struct error){0}))
            return true;
        for (size_t s = 0; s < COUNT_OF(spellings); s++)
            if (rule_matches(&rule, &(struct endpoint){spellings[s], value_port_pair(port).host}))
                return true;
    }
    return false;
}

static bool names_variable(enum option_id id)
{
    return id == OPTION_ENV || id == OPTION_UNSET || id == OPTION_SECRET ||
           id == OPTION_SECRET_FILE || id == OPTION_SECRET_COMMAND;
}

/* A variable that the policy sets, or keeps secret, is not for others to change or send away. */
static bool changes_own_variable(const struct admin_policy *admin, enum option_id id,
                                 const char *value)
{
    bool is_own = false;
    for (enum option_id other = 0; other < OPTION_COUNT; other++) {
        const struct settings *own = &admin->own.settings[other];
        for (size_t i = 0; names_variable(other) && i < own->count; i++) {
            if (other == id && !strcmp(own->items[i].value, value))
                return false;
            is_own |= other != OPTION_UNSET && name_same_variable(own->items[i].value, value);
        }
    }
    return is_own && !is_listed(admin, id, value);
}

static bool check_value(const struct admin_policy *admin, const struct project *project,
                        enum option_id id, const char *value, struct error *err)
{
    enum option_id bound = ceiling_option_for(id);
    if (names_variable(id) && changes_own_variable(admin, id, value))
        return fail(err, "%s sets the variable %.*s", ADMIN_POLICY_FILE, (int)strcspn(value, "="),
                    value);
    if (ceiling_never_bounds(id) || id == OPTION_ALLOW || id == OPTION_ALLOW_PRIVATE ||
        id == OPTION_ALLOW_REQUEST)
        return true;
    if (option_table[id].validate == value_check_path)
        return check_given_path(admin, project, id, value, err);
    bool is_bounded =
        admin->bounds[bound] || (id == OPTION_HOST_PORT && denies_host_port(admin, value));
    bool grants_nothing = option_table[id].shape == SHAPE_FLAG && !strcmp(value, "false") &&
                          !admin->ceiling.settings[id].count;
    grants_nothing |=
        id == OPTION_UPSTREAM_PAC && !pac_setting_is_on(value) && !admin->own.settings[id].count;
    return !is_bounded || grants_nothing || is_listed(admin, bound, value) ||
           refuse(admin, id, value, err);
}

bool ceiling_check_value(const struct admin_policy *admin, const struct project *project,
                         enum option_id id, struct setting setting, struct error *err)
{
    return !admin || check_value(admin, project, id, setting.value, err) ||
           fail_within(err, "%s", setting.source);
}

bool ceiling_check(const struct config *expanded, const struct project *project, struct error *err)
{
    for (enum option_id id = 0; expanded->admin && id < OPTION_COUNT; id++) {
        const struct settings *all = &expanded->settings[id];
        for (size_t i = option_adds_up(id) || !all->count ? 0 : all->count - 1; i < all->count; i++)
            if (!(id == OPTION_ENV && text_starts_with(all->items[i].source, SOURCE_AGENT)) &&
                !ceiling_check_value(expanded->admin, project, id, all->items[i], err))
                return false;
    }
    return true;
}

bool ceiling_admits_no_jail(const struct admin_policy *admin)
{
    return !admin || is_listed(admin, OPTION_IF_UNAVAILABLE, "warn");
}

bool ceiling_admits_kept_socket(const struct admin_policy *admin, const char *number)
{
    return !admin || !admin->bounds[OPTION_UNIX_SOCKET] || is_listed(admin, OPTION_KEEP_FD, number);
}

const struct setting *ceiling_find_default(const struct admin_policy *admin, enum option_id id)
{
    const struct settings *entries = &admin->ceiling.settings[id];
    const char *fallback =
        option_table[id].shape == SHAPE_FLAG ? "false" : option_table[id].fallback;
    if (!strictness_applies_to(id) || admin->own.settings[id].count ||
        (fallback && is_listed(admin, id, fallback)))
        return NULL;
    const struct setting *loosest = entries->items;
    for (size_t i = 1; i < entries->count; i++)
        if (strictness_is_at_least(id, loosest->value, entries->items[i].value))
            loosest = &entries->items[i];
    return loosest;
}

static void bound_ways_round(struct admin_policy *admin)
{
    const struct config *own = &admin->own;
    bool *bounds = admin->bounds;
    bounds[OPTION_ALLOW] |= bounds[OPTION_ALLOW_REQUEST];
    bounds[OPTION_HOST_PORT] |= bounds[OPTION_ALLOW] || bounds[OPTION_ALLOW_PRIVATE];
    bool closes_sockets = bounds[OPTION_ALLOW] || bounds[OPTION_UNIX_SOCKET];
    for (size_t i = 0; i < COUNT_OF(ways_round_the_proxy); i++)
        bounds[ways_round_the_proxy[i]] |= closes_sockets;
    bounds[OPTION_GPU] |= bounds[OPTION_DEVICE];
    /* A device can be a disk, or a channel to another machine. */
    bounds[OPTION_DEVICE] |= bounds[OPTION_ALLOW] || bounds[OPTION_READ] || bounds[OPTION_WRITE];
    bounds[OPTION_NO_PROXY] |=
        bounds[OPTION_UPSTREAM_PROXY] || pac_setting_is_on(config_value(own, OPTION_UPSTREAM_PAC));
    /* A script may name any parent, or none. */
    bounds[OPTION_UPSTREAM_PAC] |= bounds[OPTION_UPSTREAM_PROXY] || bounds[OPTION_ALLOW] ||
                                   bounds[OPTION_ALLOW_PRIVATE] || own->settings[OPTION_DENY].count;
    /* It lets a protected name be made for a moment, and keeps denials out of the log. */
    bounds[OPTION_NO_WATCH] |= own->settings[OPTION_PROTECT].count ||
                               own->settings[OPTION_HOLD].count ||
                               own->settings[OPTION_AUDIT_LOG].count;
    bounds[OPTION_NO_INSPECT] |= config_flag(own, OPTION_INSPECT) ||
                                 config_flag(own, OPTION_REFUSE_OPAQUE) ||
                                 own->settings[OPTION_STRIP_FIELD].count;
}

bool ceiling_complete(struct admin_policy *admin, struct error *err)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const struct settings *own = &admin->own.settings[id];
        if (!own->count || ceiling_never_bounds(id))
            continue;
        admin->bounds[ceiling_option_for(id)] |= !option_adds_up(id);
        for (size_t i = option_adds_up(id) ? 0 : own->count - 1; i < own->count; i++)
            if (!config_add(&admin->ceiling, ceiling_option_for(id), span_of(own->items[i].value),
                            own->items[i].source, err))
                return false;
    }
    bound_ways_round(admin);
    return true;
}
