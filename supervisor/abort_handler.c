#include "supervisor/abort_handler.h"

#include "base/exit_status.h"
#include "base/text.h"

#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static char socket_path[PATH_MAX];
static char status_path[PATH_MAX]; /* see control/saved_status.h */

_Noreturn void abort_handler_exit(void)
{
    unlink(status_path);
    unlink(socket_path);
    _exit(EXIT_REFUSED);
}

/* After any other abort this returns, and the signal takes its course. */
static void exit_if_short(void)
{
    static const char message[] = "sandy-net: out of memory or descriptors; ending at once\n";
    if (errno != ENOMEM && errno != ENOSPC && errno != EMFILE && errno != ENFILE)
        return;
    while (write(STDERR_FILENO, message, sizeof message - 1) < 0 && errno == EINTR)
        continue;
    abort_handler_exit();
}

/* One that another process sent is no abort, and must end this one as it always would. */
static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (info->si_pid == getpid())
        exit_if_short();
    raise(number);
}

void abort_handler_install(void)
{
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = (int)(SA_SIGINFO | SA_RESETHAND)};
    sigaction(SIGABRT, &action, NULL);
}

static void *allocate_or_exit(size_t size)
{
    void *block = malloc(size);
    if (!block)
        exit_if_short();
    return block;
}

void abort_handler_cover_json(void)
{
    json_set_alloc_funcs(allocate_or_exit, free);
}

void abort_handler_set_socket(const char *state, const char *name)
{
    if (!name || !text_format(socket_path, sizeof socket_path, "%s/jails/%s", state, name))
        socket_path[0] = '\0';
    if (!name || !text_format(status_path, sizeof status_path, "%s/jails/.%s", state, name))
        status_path[0] = '\0';
}
