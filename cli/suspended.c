#include "cli/suspended.h"

#include "base/fd.h"
#include "conf/admin_policy.h"
#include "conf/network_ceiling.h"
#include "supervisor/control/socket.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

enum {
    LOOK_AGAIN_MS = 50
};

bool suspended_is_peer(int fd)
{
    return system_process_is_stopped(system_peer_process(fd));
}

/* More than once: a command that is resumed in the background stops when it reads the terminal. */
bool suspended_resume_until_input(int fd, int most_ms)
{
    pid_t peer = system_peer_process(fd);
    for (int waited = 0; most_ms < 0 || waited < most_ms;
         waited += most_ms < 0 ? 0 : LOOK_AGAIN_MS) {
        if (system_process_is_stopped(peer))
            kill(peer, SIGCONT);
        if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, LOOK_AGAIN_MS) > 0)
            return true;
    }
    return false;
}

/* The jail checks them again, but by then nobody is there to be told. */
static bool check_rules(const struct project *project, const char *op, const char *rules,
                        struct error *err)
{
    struct config config = {0};
    struct network_ceiling ceiling = {0};
    AUTO_STRINGS struct strings remarks = {0};
    enum option_id id = strcmp(op, "allow") ? OPTION_DENY : OPTION_ALLOW;
    bool is_valid = config_add(&config, id, span_of(rules), op, err) &&
                    (config.settings[id].count || fail(err, "no rule was given")) &&
                    admin_policy_load(&config, project, &remarks, err) &&
                    network_ceiling_build(&ceiling, config.admin, err) &&
                    network_ceiling_check_rules(&ceiling, &config.settings[OPTION_ALLOW], err);
    network_ceiling_clear(&ceiling);
    config_clear(&config);
    return is_valid;
}

/* Holds nothing of its caller's open, so that a pipe or a terminal can close. */
static _Noreturn void deliver(const struct project *project, const char *name, json_t *request,
                              int sent)
{
    int nothing = open("/dev/null", O_RDWR);
    if (setsid() < 0 || dup2(nothing, STDIN_FILENO) < 0 || dup2(nothing, STDERR_FILENO) < 0 ||
        dup2(sent, STDOUT_FILENO) < 0 || chdir("/") < 0)
        _exit(EXIT_FAILURE);
    system_close_from(STDERR_FILENO + 1);
    signal(SIGTERM, SIG_DFL);
    signal(SIGINT, SIG_DFL);
    int fd = control_connect(project, name, &(struct error){0});
    if (fd >= 0 && control_send(fd, request) && fd_write_all(STDOUT_FILENO, "", 1))
        poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1);
    _exit(EXIT_SUCCESS);
}

bool suspended_leave_rules(const struct project *project, const char *name, const char *op,
                           const char *rules, struct error *err)
{
    int ends[2];
    if (!check_rules(project, op, rules, err))
        return false;
    if (!system_pipe(ends))
        return fail_errno(err, "cannot leave the rules for the jail %s", name);
    pid_t child = fork();
    if (child == 0 && fork() == 0)
        deliver(project, name, json_pack("{s:s,s:s}", "op", op, "value", rules), ends[1]);
    if (child == 0)
        _exit(EXIT_SUCCESS);
    fd_close(&ends[1]);
    if (child > 0)
        waitpid(child, NULL, 0);
    AUTO_CLOSE int sent = ends[0];
    return fd_read_exactly(sent, &(char){0}, 1) ||
           fail(err, "the jail %s is suspended, and the rules cannot be left for it", name);
}
