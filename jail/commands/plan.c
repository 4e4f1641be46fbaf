#include "jail/commands/plan.h"

#include "conf/command_rule.h"
#include "files/entered.h"
#include "files/programs/lookup.h"
#include "jail/environment.h"

static bool add_rules(struct command_list *list, const struct settings *given,
                      const struct project *project, struct error *err)
{
    for (size_t i = 0; given && i < given->count; i++) {
        const struct setting *setting = &given->items[i];
        AUTO_STRINGS struct strings words = {0};
        if (!command_rule_resolve(setting->value, project, &words, err))
            return fail_within(err, "%s", setting->source);
        if (!command_list_add(list, setting->value, setting->source, &words))
            return fail_memory(err);
    }
    return true;
}

bool command_plan_add_set(struct command_sets *sets, enum rules_owner owner,
                          const struct settings *allow, const struct settings *deny,
                          const struct project *project, struct error *err)
{
    if (!allow && !deny->count)
        return true;
    struct command_rules *rules = command_sets_add(sets, owner);
    if (!rules)
        return fail_memory(err);
    rules->lists_programs = allow;
    return add_rules(&rules->allow, allow, project, err) &&
           add_rules(&rules->deny, deny, project, err);
}

/* The administrator's rules are a set of their own, so that no name, path or answer widens them. */
static bool add_sets(struct file_plan *files, const struct config *config, struct error *err)
{
    const struct admin_policy *admin = config->admin;
    const struct settings *allow = &config->settings[OPTION_ALLOW_COMMAND];
    return (!admin ||
            command_plan_add_set(&files->commands, RULES_OF_ADMIN,
                                 admin->bounds[OPTION_ALLOW_COMMAND]
                                     ? &admin->ceiling.settings[OPTION_ALLOW_COMMAND]
                                     : NULL,
                                 &admin->own.settings[OPTION_DENY_COMMAND], files->project, err)) &&
           command_plan_add_set(&files->commands, RULES_OF_JAIL, allow->count ? allow : NULL,
                                &config->settings[OPTION_DENY_COMMAND], files->project, err);
}

/* That program only starts others, which the rules judge as ever. */
static bool allow_entering(struct file_plan *files, const struct config *config, struct error *err)
{
    struct setting program = {(char *)ENTERED_PROGRAM, "enter"};
    for (size_t i = 0; config_value(config, OPTION_ENTER_FOLDER) && i < files->commands.count; i++)
        if (files->commands.each[i].lists_programs &&
            !add_rules(&files->commands.each[i].allow, &(struct settings){&program, .count = 1},
                       files->project, err))
            return false;
    return true;
}

bool command_plan_build(struct file_plan *files, const struct strings *environment,
                        const struct plan_inputs *inputs, struct error *err)
{
    if (!add_sets(files, inputs->files.config, err) ||
        !allow_entering(files, inputs->files.config, err))
        return false;
    if (files->commands.count && !inputs->backend->can_judge_commands)
        return fail(err, "the command rules of %s are not available in this kind of jail",
                    files->commands.each->owner == RULES_OF_ADMIN ? ADMIN_POLICY_FILE : "this run");
    if (files->allows_namespaces && command_sets_list_programs(&files->commands))
        return fail(err, "--allow-command is not available with --allow-namespaces: the rules that "
                         "enforce it forbid every mount");
    return program_search_build(&files->search, environment_value(environment, "PATH"),
                                &files->view) ||
           fail_memory(err);
}
