#include "supervisor/control/call_limits.h"

#include "conf/command_rule.h"
#include "conf/narrowing.h"
#include "conf/presets.h"
#include "conf/values.h"
#include "jail/commands/plan.h"

#include <string.h>

#define ASKS_FOR_MORE "asks for more than its parent allows"

static const enum option_id options_of_lists[NARROWED_PATH_LISTS] = {
    [NARROWED_WRITE] = OPTION_WRITE,
    [NARROWED_HIDE] = OPTION_HIDE,
    [NARROWED_PROTECT] = OPTION_PROTECT,
    [NARROWED_SOCKETS] = OPTION_UNIX_SOCKET,
};

static bool overlaps(const struct rule *rule, const char *text)
{
    struct rule other;
    return rule_parse(span_of(text), &other, &(struct error){0}) && rules_overlap(rule, &other);
}

static bool lets_something_through(const struct call_limits *limits, const struct jail_limits *jail,
                                   const struct rule *rule)
{
    struct endpoint target = {rule->host,
                              rule->first_port == rule->last_port ? rule->first_port : 0};
    bool is_one_host =
        rule->kind == RULE_NAME && !rule->includes_name && !strchr(rule->host.name, '*');
    enum ruling ruling = policy_judge(jail->policy, &target).ruling;
    if (is_one_host)
        return ruling != RULING_DENIED && ruling != RULING_NOT_ALLOWED &&
               client_group_judge(limits->clients, &target).ruling == RULING_ALLOWED;
    const struct settings *of_jail = &jail->config->settings[OPTION_ALLOW];
    bool passes_jail =
        jail->policy->is_permissive || jail->policy->asks || jail->policy->requests.allow.count;
    bool passes_parent = true;
    for (size_t i = 0; !passes_jail && i < of_jail->count; i++)
        passes_jail = overlaps(rule, of_jail->items[i].value);
    for (const struct client_group *group = limits->clients; group; group = group->parent)
        passes_parent &= !group->lists_hosts;
    for (size_t i = 0; !passes_parent && i < limits->hosts.count; i++)
        passes_parent = overlaps(rule, limits->hosts.items[i]);
    return passes_jail && passes_parent;
}

static bool expand_groups(struct config *config, const struct jail_limits *jail, struct error *err)
{
    struct config groups = {0};
    groups.settings[OPTION_GROUP] = jail->config->settings[OPTION_GROUP];
    bool uses_group = false;
    for (enum option_id id = OPTION_ALLOW; id <= OPTION_DENY; id++)
        for (size_t i = 0; i < config->settings[id].count; i++)
            uses_group |= config->settings[id].items[i].value[0] == '@';
    return (!uses_group || config_merge(config, &groups, err)) && presets_expand(config, err);
}

/* Of a group, only some members need be allowed. */
static bool check_hosts(const struct call_limits *limits, const struct settings *rules,
                        const struct jail_limits *jail, struct error *err)
{
    for (size_t i = 0; i < rules->count; i++) {
        struct rule rule;
        if (rules->items[i].source[0] != '@' &&
            rule_parse(span_of(rules->items[i].value), &rule, err) &&
            !lets_something_through(limits, jail, &rule))
            return fail(err, "--allow %s " ASKS_FOR_MORE, rules->items[i].value);
    }
    return true;
}

static bool add_network(struct call_limits *limits, const struct narrowing *narrowing,
                        struct error *err)
{
    const struct settings *rules = &narrowing->config.settings[OPTION_ALLOW];
    struct client_group *group =
        client_group_new(limits->clients, &narrowing->config, narrowing->lists[OPTION_ALLOW], err);
    client_group_release(&limits->clients);
    if (!(limits->clients = group))
        return false;
    if (group->lists_hosts)
        strings_clear(&limits->hosts);
    for (size_t i = 0; i < rules->count; i++)
        if (!strings_add(&limits->hosts, rules->items[i].value))
            return fail_memory(err);
    return true;
}

static bool limit_ports(struct call_limits *limits, const struct settings *wanted,
                        struct error *err)
{
    struct ports kept = {0};
    for (size_t i = 0; i < wanted->count; i++) {
        uint16_t port = value_port_pair(wanted->items[i].value).host;
        if (!ports_contain(&limits->host_ports, port))
            return fail(err, "--host-port %u " ASKS_FOR_MORE, port);
        if (!ports_contain(&kept, port))
            kept.items[kept.count++] = port;
    }
    limits->host_ports = kept;
    return true;
}

static bool is_writable(const struct view_entry *entry)
{
    return entry->kind == VIEW_WRITE || entry->kind == VIEW_LAYER ||
           (entry->kind == VIEW_SCRATCH && entry->path[1]);
}

static bool may_write(const struct call_limits *limits, const struct view *view, const char *path,
                      bool is_strict)
{
    if (is_strict)
        return is_writable(view_at(view, path)) &&
               !narrowed_limits_write(&limits->all, view, path) &&
               !narrowed_find(&limits->all, NARROWED_HIDE, path, false) &&
               !narrowed_find(&limits->all, NARROWED_PROTECT, path, false);
    for (size_t i = 0; i < view->count; i++)
        if (is_writable(view->entries[i]) && path_is_within(view->entries[i]->path, path))
            return true;
    return is_writable(view_at(view, path)) || view_at(view, path)->is_protected;
}

static bool may_connect(const struct call_limits *limits, const struct view *view, const char *path)
{
    for (size_t i = 0; i < limits->all.count; i++)
        if (limits->all.layers[i].limits_sockets &&
            !strings_contain(&limits->all.layers[i].of[NARROWED_SOCKETS], path))
            return false;
    return view_at(view, path)->is_granted;
}

static bool check_path(const struct call_limits *limits, const struct view *view,
                       enum narrowed_list list, const char *path, bool is_strict, struct error *err)
{
    const char *option = option_table[options_of_lists[list]].name;
    if (path[0] != '/' || strlen(path) >= PATH_MAX)
        return fail(err, "--%s needs an absolute path of less than %d bytes", option, PATH_MAX);
    bool is_allowed = list == NARROWED_WRITE
                          ? may_write(limits, view, path, is_strict)
                          : list != NARROWED_SOCKETS || may_connect(limits, view, path);
    return is_allowed || fail(err, "--%s %s " ASKS_FOR_MORE, option, path);
}

static bool add_files(struct call_limits *limits, const struct narrowing *narrowing,
                      const struct view *view, bool is_strict, struct error *err)
{
    struct narrowed one = {.count = 1};
    struct narrowed_layer *layer = one.layers;
    *layer = (struct narrowed_layer){.limits_writes = narrowing->lists[OPTION_WRITE],
                                     .limits_sockets = narrowing->lists[OPTION_UNIX_SOCKET],
                                     .keeps_home = narrowing->keeps_home};
    bool is_added = true;
    for (enum narrowed_list list = 0; list < NARROWED_PATH_LISTS; list++) {
        const struct settings *values = &narrowing->config.settings[options_of_lists[list]];
        for (size_t i = 0; is_added && i < values->count; i++)
            is_added = check_path(limits, view, list, values->items[i].value, is_strict, err) &&
                       (strings_add(&layer->of[list], values->items[i].value) || fail_memory(err));
    }
    /* These two are only borrowed. */
    layer->of[NARROWED_HIDE_GLOBS] = narrowing->hide_globs;
    layer->of[NARROWED_PROTECT_GLOBS] = narrowing->protect_globs;
    is_added =
        is_added && ((narrowed_append(&limits->own, &one) && narrowed_append(&limits->all, &one)) ||
                     fail_memory(err));
    layer->of[NARROWED_HIDE_GLOBS] = layer->of[NARROWED_PROTECT_GLOBS] = (struct strings){0};
    narrowed_clear(&one);
    return is_added;
}

static bool sets_may_allow(const struct command_sets *sets, const char *rule)
{
    for (size_t set = 0; set < sets->count; set++) {
        const struct command_rules *rules = &sets->each[set];
        bool is_covered = !rules->lists_programs;
        for (size_t i = 0; !is_covered && i < rules->allow.count; i++)
            is_covered = command_rule_may_cover(rules->allow.each[i].text, rule);
        /* Where a path leads is known only in the jail. */
        for (size_t i = 0; is_covered && i < rules->deny.count; i++)
            is_covered = strchr(rules->deny.each[i].words.items[0], '/') ||
                         !command_rule_may_cover(rules->deny.each[i].text, rule);
        if (!is_covered)
            return false;
    }
    return true;
}

static bool add_commands(struct call_limits *limits, const struct narrowing *narrowing,
                         const struct file_plan *files, bool is_strict, struct error *err)
{
    const struct settings *allow = &narrowing->config.settings[OPTION_ALLOW_COMMAND];
    const struct settings *deny = &narrowing->config.settings[OPTION_DENY_COMMAND];
    for (size_t i = 0; is_strict && i < allow->count; i++)
        if (!sets_may_allow(&files->commands, allow->items[i].value) ||
            !sets_may_allow(&limits->all.commands, allow->items[i].value))
            return fail(err, "--allow-command '%s' " ASKS_FOR_MORE, allow->items[i].value);
    allow = narrowing->lists[OPTION_ALLOW_COMMAND] ? allow : NULL;
    return command_plan_add_set(&limits->own.commands, RULES_OF_CALL, allow, deny, files->project,
                                err) &&
           command_plan_add_set(&limits->all.commands, RULES_OF_CALL, allow, deny, files->project,
                                err);
}

static bool add_narrowing(struct call_limits *limits, json_t *object,
                          const struct jail_limits *jail, bool is_strict, struct error *err)
{
    AUTO_NARROWING struct narrowing narrowing = {0};
    struct config *config = &narrowing.config;
    if (limits->all.count == NARROWED_MOST_LAYERS)
        return fail(err, "at most %d narrowings can apply to a command", NARROWED_MOST_LAYERS);
    return narrowing_read(&narrowing, object, err) && expand_groups(config, jail, err) &&
           (!is_strict || check_hosts(limits, &config->settings[OPTION_ALLOW], jail, err)) &&
           (!narrowing.lists[OPTION_HOST_PORT] ||
            limit_ports(limits, &config->settings[OPTION_HOST_PORT], err)) &&
           add_network(limits, &narrowing, err) &&
           add_commands(limits, &narrowing, jail->files, is_strict, err) &&
           add_files(limits, &narrowing, jail->view, is_strict, err);
}

static bool inherit(struct call_limits *limits, const struct call_limits *parent)
{
    limits->clients = client_group_retain(parent->clients);
    limits->host_ports = parent->host_ports;
    return narrowed_append(&limits->all, &parent->all) &&
           (!parent->hosts.count ||
            strings_add_all(&limits->hosts, (const char *const *)parent->hosts.items));
}

bool call_limits_read(struct call_limits *limits, json_t *narrowings,
                      const struct jail_limits *jail, const struct call_limits *parent,
                      bool is_strict, struct error *err)
{
    limits->host_ports = jail->host_ports;
    if (parent && !inherit(limits, parent))
        return fail_memory(err);
    for (size_t i = 0; i < json_array_size(narrowings); i++)
        if (!add_narrowing(limits, json_array_get(narrowings, i), jail, is_strict, err))
            return false;
    return true;
}

void call_limits_clear(struct call_limits *limits)
{
    client_group_release(&limits->clients);
    narrowed_clear(&limits->own);
    narrowed_clear(&limits->all);
    strings_clear(&limits->hosts);
}
