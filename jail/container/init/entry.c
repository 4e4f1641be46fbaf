#include "jail/container/init/entry.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "jail/container/init/checks.h"
#include "jail/container/init/cover_watch.h"
#include "jail/container/init/engine_limits.h"
#include "jail/linux/init/channel.h"
#include "jail/linux/init/init.h"
#include "jail/linux/init/network.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

static struct container_setup setup;

/* Above the numbers that init's own descriptors are to get. */
static int move_up(int fd)
{
    AUTO_CLOSE int original = fd;
    return original < 0 ? -1 : fcntl(original, F_DUPFD_CLOEXEC, INIT_PLAN_FD + 1);
}

static int connect_to_runner(void)
{
    struct sockaddr_un address = {AF_UNIX, CONTAINER_ENTRY_FOLDER "/" CONTAINER_SOCKET_NAME};
    AUTO_CLOSE int fd = move_up(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    return fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0 ? fd_take(&fd)
                                                                                    : -1;
}

static bool receive_setup(int runner)
{
    AUTO_CODEC struct codec message = {0};
    AUTO_CLOSE int errors = -1;
    if (!codec_receive(runner, &message, &errors))
        return false;
    setup_transfer(&message, &setup);
    errno = ENOMEM;
    return !message.failed && (errors < 0 || dup2(errors, STDERR_FILENO) >= 0);
}

/* Returns the master side. */
static int open_terminal(const struct setup_values *values)
{
    char name[64];
    AUTO_CLOSE int master = open("/dev/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (master < 0 || unlockpt(master) < 0 || ptsname_r(master, name, sizeof name) != 0)
        return -1;
    AUTO_CLOSE int terminal = open(name, O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (terminal < 0 || (getsid(0) != getpid() && setsid() < 0) ||
        ioctl(terminal, TIOCSCTTY, 0) < 0 || tcsetattr(terminal, TCSANOW, &values->modes) < 0 ||
        ioctl(terminal, TIOCSWINSZ, &values->size) < 0)
        return -1;
    for (int fd = 0; fd < STANDARD_STREAMS; fd++)
        if (values->is_terminal[fd] && dup2(terminal, fd) < 0)
            return -1;
    return fd_take(&master);
}

static bool offer_terminal(int runner)
{
    bool is_wanted = setup_has_terminal(&setup.values);
    AUTO_CLOSE int master = is_wanted ? open_terminal(&setup.values) : -1;
    return (master >= 0 || !is_wanted) && fd_send_packet(runner, "", 1, master);
}

static bool receive_as(int runner, int number)
{
    int received;
    AUTO_CLOSE int fd =
        fd_receive_packet(runner, &(char){0}, 1, &received) ? move_up(received) : -1;
    return fd >= 0 && dup2(fd, number) >= 0;
}

static bool is_named_in(const struct strings *variables, const char *variable)
{
    size_t length = strcspn(variable, "=");
    for (size_t i = 0; i < variables->count; i++)
        if (strcspn(variables->items[i], "=") == length &&
            !strncmp(variables->items[i], variable, length))
            return true;
    return false;
}

/* The plan's variables win over the image's, and a bare name removes one. */
static bool add_variables_of_image(struct strings *variables)
{
    for (char **variable = environ; *variable; variable++)
        if (!is_named_in(variables, *variable) && !strings_add(variables, *variable))
            return false;
    for (size_t i = variables->count; i-- > 0;)
        if (!strchr(variables->items[i], '='))
            strings_remove(variables, i);
    return true;
}

static bool adopt(struct init_plan *plan, struct error *err)
{
    AUTO_CLOSE int socket = INIT_PLAN_FD;
    if (!init_plan_receive(socket, plan) || !add_variables_of_image(&plan->environment))
        return fail_errno(err, "cannot receive the jail's plan");
    umask(setup.values.umask);
    plan->settings.notification_error = setup.values.unreadable;
    return container_check_isolation(err) && container_check_mounts(&setup, &plan->view, err) &&
           engine_limits_complete(&setup.values.limits, &plan->settings.limits, err) &&
           network_adopt(INIT_CHANNEL_FD, &plan->settings, err) &&
           cover_watch_start(&plan->view, INIT_CHANNEL_FD, err) &&
           (chdir(plan->directory) == 0 ||
            fail_errno(err, "cannot enter %s in the container", plan->directory));
}

static void report_limit(void)
{
    enum limit reached = engine_limits_find_reached();
    if (reached != LIMIT_COUNT)
        channel_send(INIT_CHANNEL_FD, MESSAGE_LIMIT_REACHED, (int)reached, -1);
}

_Noreturn void container_init_main(void)
{
    static const struct init_adopter adopter = {adopt, .before_end = report_limit};
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    /* Init ends a jail by signalling every process that it can see. */
    if (getpid() != 1) {
        notice("the engine has not made sandy-net's init process 1 of the container");
        _exit(EXIT_REFUSED);
    }
    int runner = connect_to_runner();
    if (runner < 0) {
        notice("the container cannot reach its supervisor: %s\n  The engine must run on this "
               "machine's kernel, not in a virtual machine or on another host.",
               strerror(errno));
        _exit(EXIT_REFUSED);
    }
    if (!receive_setup(runner) || !offer_terminal(runner) || !receive_as(runner, INIT_CHANNEL_FD) ||
        !receive_as(runner, INIT_PLAN_FD)) {
        notice("the container's init cannot get its streams: %s", strerror(errno));
        _exit(EXIT_REFUSED);
    }
    init_main_adopting(&adopter);
}
