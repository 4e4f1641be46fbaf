#include "supervisor/unconfined.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "conf/ceiling.h"
#include "conf/values.h"
#include "jail/command.h"
#include "jail/environment.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

enum {
    GRACE_SECONDS = 2
};

static volatile pid_t child;
static volatile bool is_own_group; /* only without a terminal, whose foreground it would leave */
static volatile sig_atomic_t alarms;

/* The terminal's own signals reach the command by themselves. */
static void on_signal(int number)
{
    if (number == SIGALRM)
        alarm(GRACE_SECONDS);
    if (is_own_group || (number != SIGINT && number != SIGQUIT))
        kill(is_own_group ? -child : child, number != SIGALRM ? number
                                            : alarms++        ? SIGKILL
                                                              : SIGTERM);
}

static int await_child(const struct config *config, const sigset_t *user_mask)
{
    static const int numbers[] = {SIGINT, SIGQUIT, SIGHUP, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaction(numbers[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    sigprocmask(SIG_SETMASK, user_mask, NULL);
    alarm((unsigned)((value_thousandths(config_value(config, OPTION_TIMEOUT)) + 999) / 1000));
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    alarm(0);
    if (alarms && is_own_group)
        kill(-child, SIGKILL);
    return alarms              ? EXIT_TIMED_OUT
           : WIFEXITED(status) ? WEXITSTATUS(status)
                               : EXIT_SIGNAL_BASE + WTERMSIG(status);
}

/* Without these the command would get or change what it must not, or pass a check unchecked. */
static bool check_options(const struct config *config, const struct error *why, struct error *err)
{
    if (!ceiling_admits_no_jail(config->admin))
        return fail(err, "%s does not permit a run without a jail: %s", ADMIN_POLICY_FILE,
                    why->text);
    const char *option = config->settings[OPTION_SECRET].count          ? "--secret"
                         : config->settings[OPTION_ALLOW_COMMAND].count ? "--allow-command"
                         : config->settings[OPTION_DENY_COMMAND].count  ? "--deny-command"
                         : config_flag(config, OPTION_OVERLAY)          ? "--overlay"
                         : config_value(config, OPTION_FAIL_ON_DENY)    ? "--fail-on-deny"
                         : config_flag(config, OPTION_DETACH)           ? "--detach"
                                                                        : NULL;
    return !option ||
           fail(err, "%s needs a jail, even with --if-unavailable warn: %s", option, why->text);
}

bool unconfined_run(const struct run_request *request, struct service *service,
                    const struct error *why, int *status, struct error *err)
{
    AUTO_STRINGS struct strings environment = {0};
    if (!check_options(request->config, why, err) ||
        !(environment_build_unconfined(&environment, request->config) || fail_memory(err)))
        return false;
    service->start.reason = "unconfined";
    service->start.detail = why->text;
    if (!service_log_start(service, "unconfined", err))
        return false;
    notice("WARNING: RUNNING WITHOUT A JAIL, as --if-unavailable warn allows. The command can "
           "reach any\n"
           "  host, and read and change all that you can. No rule holds, and only its start "
           "and end\n  are logged.\n  %s",
           why->text);
    sigset_t all;
    sigset_t user_mask;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &user_mask);
    signal(SIGCHLD, SIG_DFL);
    AUTO_CLOSE int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    is_own_group = terminal < 0 && config_value(request->config, OPTION_TIMEOUT);
    if ((child = fork()) >= 0 && is_own_group)
        setpgid(child, child);
    if (child == 0) {
        sigprocmask(SIG_SETMASK, &user_mask, NULL);
        environ = environment.items;
        command_replace_process(request->command);
    }
    if (child < 0)
        return fail_errno(err, "cannot start the command");
    *status = await_child(request->config, &user_mask);
    return true;
}
