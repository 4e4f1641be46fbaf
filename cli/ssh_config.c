#include "cli/commands.h"

#include "base/system.h"
#include "cli/enter/branches.h"
#include "cli/enter/launch.h"
#include "cli/enter/ssh_files.h"
#include "environment/session/steps.h"

static char *const no_command[] = {NULL};

/* An editor reconnects, and expects its server to be still there. So the jail outlasts ssh. */
static int start_in_background(struct entry *entry, struct claim *claim)
{
    struct error err;
    if (!entry_give(entry, OPTION_DETACH, "true", "ssh-config", &err))
        return command_status(false, &err);
    int status = launch_jail(
        entry, claim, &(struct session_order){STEP_FIRST, STEP_ONLY_STAYS, .command = no_command});
    claim_release(claim);
    return status;
}

static int serve_ssh(struct entry *entry)
{
    AUTO_CLAIM struct claim claim = CLAIM_NONE;
    AUTO_STRINGS struct strings keys = {0};
    struct error err;
    if (!ssh_files_read_keys(entry, &keys, &err) || !claim_take(entry, &claim, &err))
        return command_status(false, &err);
    if (claim.owner >= 0) {
        int status = start_in_background(entry, &claim);
        if (status)
            return status;
        if (!claim_take(entry, &claim, &err) ||
            (claim.owner >= 0 && !fail(&err, "the jail has ended at once")))
            return command_status(false, &err);
    }
    return launch_session(entry, &claim,
                          &(struct session_order){STEP_SSHD, "", no_command,
                                                  .variables = (const char *const *)keys.items});
}

static int ssh_config(const struct invocation *invocation)
{
    AUTO_ENTRY struct entry entry = {0};
    struct error err;
    bool is_ready =
        ((!invocation->rest[invocation->operand_count] && invocation->operand_count <= 1 &&
          !invocation->shell_text) ||
         fail(&err, "expected at most a branch; see sandy-net ssh-config --help")) &&
        (geteuid() != 0 || fail(&err, "ssh-config is not available to root, since sshd would then "
                                      "need privileges that the jail lacks")) &&
        entry_begin(&entry, invocation, &err) && branches_settle(&entry, invocation->rest[0], &err);
    if (is_ready && config_flag(&invocation->given, OPTION_STDIO))
        return serve_ssh(&entry);
    return command_status(is_ready && ssh_files_write(&entry, &err), &err);
}

const struct command command_ssh_config = {
    .name = "ssh-config",
    .summary = "print a Host block by which an editor reaches the jail of `enter`",
    .usage = "Usage: sandy-net ssh-config [BRANCH] [OPTIONS]\n"
             "\n"
             "Put the block at the top of ~/.ssh/config. ssh then joins the jail that `enter`\n"
             "would, or starts it in the background with these options. No port is opened.\n",
    .default_level = "private",
    .run = ssh_config,
};
