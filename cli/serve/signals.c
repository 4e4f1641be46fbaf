#include "cli/serve/signals.h"

#include "base/fd.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>

enum {
    MACOS_MOST_DESCRIPTORS = 10240 /* it refuses its own hard limit */
};

static const int changed[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGPIPE, SIGCHLD};

/* A handler can reach only what is static. */
static int arrivals[2] = {-1, -1};
static struct sigaction user_actions[COUNT_OF(changed)];
static struct rlimit user_descriptors;

static void on_signal(int number)
{
    int cause = errno;
    (void)!write(arrivals[1], &(char){(char)number}, 1);
    errno = cause;
}

static void raise_descriptor_limit(void)
{
    if (getrlimit(RLIMIT_NOFILE, &user_descriptors) < 0)
        return;
    rlim_t most = user_descriptors.rlim_max;
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most}) < 0 &&
        user_descriptors.rlim_cur < MACOS_MOST_DESCRIPTORS)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){MACOS_MOST_DESCRIPTORS, most});
}

int serve_signals_open(struct error *err)
{
    if (!system_pipe(arrivals) || fcntl(arrivals[0], F_SETFL, O_NONBLOCK) < 0 ||
        fcntl(arrivals[1], F_SETFL, O_NONBLOCK) < 0) {
        error_set_errno(err, "cannot watch for signals");
        fd_close(&arrivals[0]);
        fd_close(&arrivals[1]);
        return -1;
    }
    for (size_t i = 0; i < COUNT_OF(changed); i++) {
        sigaction(changed[i], NULL, &user_actions[i]);
        bool is_ignored = changed[i] == SIGPIPE || user_actions[i].sa_handler == SIG_IGN;
        struct sigaction action = {.sa_flags = SA_RESTART};
        action.sa_handler = changed[i] == SIGCHLD ? SIG_DFL : is_ignored ? SIG_IGN : on_signal;
        sigaction(changed[i], &action, NULL);
    }
    raise_descriptor_limit();
    return arrivals[0];
}

int serve_signals_take(void)
{
    char number;
    return read(arrivals[0], &number, 1) == 1 ? number : 0;
}

pid_t serve_signals_fork(void)
{
    pid_t pid = fork();
    if (pid != 0)
        return pid;
    for (size_t i = 0; i < COUNT_OF(changed); i++)
        sigaction(changed[i], &user_actions[i], NULL);
    fd_close(&arrivals[0]);
    fd_close(&arrivals[1]);
    if (user_descriptors.rlim_max)
        setrlimit(RLIMIT_NOFILE, &user_descriptors);
    return 0;
}
