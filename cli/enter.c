#include "cli/commands.h"

#include "base/exit_status.h"
#include "base/system.h"
#include "cli/enter/branches.h"
#include "cli/enter/launch.h"
#include "cli/enter/removal.h"
#include "environment/session/steps.h"

static int start_or_join(struct entry *entry, char *const *command)
{
    const struct config *settings = &entry->settings;
    bool detaches = config_flag(settings, OPTION_DETACH);
    bool is_quiet = config_flag(settings, OPTION_QUIET);
    AUTO_CLAIM struct claim claim = CLAIM_NONE;
    struct error err;
    char flags[8];
    text_format(flags, sizeof flags, "%s%s%s",
                config_flag(settings, OPTION_REFRESH) ? STEP_RENEWS : "",
                is_quiet ? STEP_IS_QUIET : "", detaches && !*command ? STEP_ONLY_STAYS : "");
    struct session_order order = {STEP_FIRST, flags, .command = command};
    if (!claim_take(entry, &claim, &err))
        return command_status(false, &err);
    if (claim.owner >= 0)
        return launch_jail(entry, &claim, &order);
    if (detaches) {
        notice("the jail %s is running already%s", entry->name,
               *command ? "; leave out --detach to run the command there" : "");
        return *command ? EXIT_REFUSED : EXIT_SUCCESS;
    }
    if (!is_quiet)
        notice("joining the jail %s", entry->name);
    order.step = STEP_JOIN;
    order.has_terminal = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    return launch_session(entry, &claim, &order);
}

static bool check_words(const struct invocation *invocation, struct error *err)
{
    const struct config *given = &invocation->given;
    bool lists = config_flag(given, OPTION_LIST);
    bool removes = config_value(given, OPTION_REMOVE);
    if (invocation->operand_count > 1)
        return fail(err, "expected one branch, and not also '%s'; put -- before a command",
                    invocation->rest[1]);
    if ((lists || removes) && (invocation->rest[0] || invocation->shell_text || lists == removes))
        return fail(err, "--list and --remove go with no branch, no command and not each other");
    if (!removes && config_flag(given, OPTION_FORCE_REMOVAL))
        return fail(err, "--force goes with --remove");
    return lists || !config_flag(given, OPTION_JSON) || fail(err, "--json goes with --list");
}

static int enter(const struct invocation *invocation)
{
    const char *removed = config_value(&invocation->given, OPTION_REMOVE);
    AUTO_ENTRY struct entry entry = {0};
    AUTO_STRINGS struct strings command = {0};
    struct invocation words = {.rest = invocation->rest + invocation->operand_count,
                               .shell_text = invocation->shell_text};
    struct error err = {.text = "out of memory"};
    if (!check_words(invocation, &err) || !entry_begin(&entry, invocation, &err))
        return command_status(false, &err);
    if (config_flag(&invocation->given, OPTION_LIST))
        return command_status(branches_print(&entry, &err), &err);
    if (removed)
        return command_status(removal_run(&entry, removed, &err), &err);
    if (((*words.rest || words.shell_text) && !invocation_command(&words, &command)) ||
        !branches_settle(&entry, invocation->operand_count ? invocation->rest[0] : NULL, &err))
        return command_status(false, &err);
    return start_or_join(&entry, command.count ? command.items : words.rest);
}

const struct command command_enter = {
    .name = "enter",
    .summary = "start a shell or command in a jail, with the project's own tools",
    .usage = "Usage: sandy-net enter [BRANCH] [OPTIONS] [-- COMMAND [ARGUMENT...]]\n"
             "       sandy-net enter --list | --remove BRANCH\n"
             "\n"
             "Evaluates the project's flake.nix, shell.nix, devenv.nix, .envrc or\n"
             "devcontainer.json in the jail, and caches the result. With a branch, it works in\n"
             "that branch's own work tree and jail. Entering again joins the running jail.\n"
             "The default --level is private.\n",
    .default_level = "private",
    .run = enter,
};
