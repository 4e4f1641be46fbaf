#include "environment/session/steps.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "environment/session/first.h"
#include "environment/session/reload.h"
#include "environment/session/shell.h"
#include "environment/session/ssh_server.h"
#include "environment/tool.h"
#include "environment/variables.h"
#include "jail/command.h"

#include <signal.h>
#include <string.h>

/* The connection's --shell, for the sessions that sshd opens. */
#define SSH_SHELL_VARIABLE "SANDY_SSH_SHELL"

struct step {
    char **words; /* after its name */
    struct jail_settings settings;
    struct strings present; /* this process's variables */
    struct session_state state;
    struct error err;
};

static _Noreturn void become(char *const *command, const struct strings *variables)
{
    environ = variables->items;
    command_replace_process(command);
}

static bool become_shell(struct step *step, const char *chosen)
{
    AUTO_STRINGS struct strings words = {0};
    AUTO_STRINGS struct strings variables = {0};
    if (!variables_copy(&variables, &step->state.loaded.variables))
        return fail_memory(&step->err);
    if (shell_prepare(shell_choose(chosen, &step->state.base), &step->state, &words, &variables,
                      &step->err))
        become(words.items, &variables);
    return false;
}

static bool start_state(struct step *step)
{
    return (getcwd(step->state.directory, PATH_MAX) &&
            variables_copy(&step->state.base, &step->present)) ||
           fail_errno(&step->err, "cannot start the session");
}

static bool load(struct step *step, struct load_order order)
{
    order.settings = &step->settings;
    order.directory = step->state.directory;
    order.base = &step->state.base;
    return load_environment(&order, &step->state.loaded);
}

/* Only a person at a prompt can make something of half an environment. */
static bool join(struct step *step)
{
    const char *flags = step->words[0];
    char **command = step->words + 2;
    bool only_stays = strstr(flags, STEP_ONLY_STAYS);
    bool renews = strstr(flags, STEP_RENEWS);
    bool is_attended = only_stays || (!*command && isatty(STDIN_FILENO));
    struct load_order order = {.renews = renews,
                               .is_quiet = strstr(flags, STEP_IS_QUIET),
                               .lifecycle = {renews, !only_stays, is_attended}};
    if (!start_state(step))
        return false;
    if (!load(step, order)) {
        if (!is_attended)
            return fail(&step->err, "the command was not started; to do without the project's "
                                    "environment, give --environment none");
        notice("the environment is incomplete; mend it, and run `sandy-reload`");
    }
    if (only_stays)
        for (;;)
            pause();
    if (*command)
        become(command, &step->state.loaded.variables);
    return become_shell(step, step->words[1]);
}

static bool first(struct step *step)
{
    return first_session_fork(&step->err) && join(step);
}

static bool sshd(struct step *step)
{
    AUTO_STRINGS struct strings words = {0};
    if (start_state(step) &&
        (variables_set(&step->state.base, span_of(SSH_SHELL_VARIABLE), step->words[1]) ||
         fail_memory(&step->err)) &&
        ssh_server_prepare(&step->state, &words, &step->err))
        become(words.items, &step->state.base);
    return false;
}

static bool read_state(struct step *step, const char *folder)
{
    return session_state_read(&step->state, folder, &step->err);
}

/* An editor must get in also if the environment is broken, since that is where it is mended. */
static bool ssh_session(struct step *step)
{
    struct session_state *state = &step->state;
    const char *command = variables_get(&step->present, span_of("SSH_ORIGINAL_COMMAND"));
    char sftp[PATH_MAX];
    if (!read_state(step, step->words[0]))
        return false;
    const char *given = variables_get(&state->base, span_of(SSH_SHELL_VARIABLE));
    AUTO_FREE char *chosen = text_new("%s", given ? given : "");
    variables_unset(&state->base, span_of(SSH_SHELL_VARIABLE));
    if (!chosen || !ssh_server_keep_variables(&state->base, &step->present) ||
        chdir(state->directory) < 0)
        return fail_errno(&step->err, "cannot start in %s", state->directory);
    environ = state->base.items;
    if (ssh_server_wants_sftp(command, sftp)) {
        if (sftp[0])
            become((char *[]){sftp, NULL}, &state->base);
        return fail(&step->err, "the jail has no sftp-server; install OpenSSH's");
    }
    bool is_first = session_state_add_file(state, "attached", span_of(""), &step->err);
    load(step, (struct load_order){.is_quiet = command || !isatty(STDIN_FILENO),
                                   .lifecycle = {.attaches = is_first, .may_run_behind = true}});
    if (command)
        become((char *const *)TOOL_WORDS(shell_choose(chosen, &state->base), "-c", command),
               &state->loaded.variables);
    return become_shell(step, chosen);
}

/* A user who has emptied /tmp must not get an error at every prompt. */
static bool check(struct step *step)
{
    return !read_state(step, step->words[0]) || reload_offer(&step->state, &step->err);
}

static bool restore(struct step *step)
{
    return read_state(step, step->words[1]) &&
           reload_restore(&step->state, &step->present, step->words[0], &step->err);
}

/* Tools are looked for on the jail's PATH, and not on the one that is being replaced. */
static bool reload(struct step *step)
{
    if (!read_state(step, step->words[1]))
        return false;
    environ = step->state.base.items;
    return reload_renew(&step->state, &step->settings, &step->present, step->words[0], &step->err);
}

static const struct {
    const char *name;
    size_t least_words;
    bool (*run)(struct step *step);
} steps[] = {
    {STEP_FIRST, 2, first}, {STEP_JOIN, 2, join},
    {STEP_SSHD, 2, sshd},   {SSH_SESSION_STEP, 1, ssh_session},
    {"check", 1, check},    {"restore", 2, restore},
    {"reload", 2, reload},
};

static bool run_step(struct step *step, const char *name, size_t count)
{
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (!strcmp(name, steps[i].name) && count >= steps[i].least_words)
            return jail_settings_read(&step->settings, &step->err) &&
                   (strings_add_all(&step->present, (const char *const *)environ) ||
                    fail_memory(&step->err)) &&
                   steps[i].run(step);
    return fail(&step->err, "this is for sandy-net's own use; see sandy-net enter --help");
}

int steps_main(char **words)
{
    size_t count = 0;
    while (words[count])
        count++;
    if (count == 2 && !strcmp(words[0], TOOL_REPORT_STEP))
        return tool_report_variables(words[1]);
    char **variables = environ;
    struct step step = {.words = words + 1};
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, tools would have no status */
    bool fine = run_step(&step, count ? words[0] : "", count - 1);
    environ = variables;
    if (!fine)
        notice("%s", step.err.text);
    strings_clear(&step.settings.storage);
    strings_clear(&step.present);
    session_state_clear(&step.state);
    return fine ? EXIT_SUCCESS : EXIT_REFUSED;
}
