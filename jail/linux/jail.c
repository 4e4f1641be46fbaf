/* The Linux back end, as seen from the supervisor. init.c is the other side. */
#include "jail/jail.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "jail/linux/channel.h"
#include "jail/linux/confine.h"
#include "jail/linux/init/init.h"
#include "jail/linux/job.h"
#include "jail/linux/namespace_advice.h"
#include "jail/linux/write_notify.h"
#include "proxy/io/watch.h"

#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

struct jail {
    pid_t init;
    int channel;
    struct standard_streams streams;
    int handles[HANDLE_COUNT];
    struct owners owners;
    struct write_notify write_notify;
    struct resources resources;
    struct job job;
    struct watch *channel_watch, *signal_watch;
    struct waker ended;
    dev_t terminals[JAIL_TERMINALS];
    bool launched, has_status, timed_out;
    int wait_status;
};

static pid_t clone_init(struct init *init, int supervisor_end)
{
    init->ignored_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &init->user_mask);
    pid_t pid =
        (pid_t)syscall(SYS_clone, (unsigned long)JAIL_NAMESPACES | SIGCHLD, NULL, NULL, NULL, NULL);
    if (pid == 0) {
        close(supervisor_end);
        init_main(init);
    }
    sigprocmask(SIG_SETMASK, &init->user_mask, NULL);
    return pid;
}

static bool start_init(struct jail *jail, const struct plan *plan, struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(err, "cannot make a channel to the jail");
    jail->channel = ends[0];
    AUTO_CLOSE int init_end = ends[1];
    struct init init = {
        .plan = plan,
        .streams = &jail->streams,
        .resources = &jail->resources,
        .channel = init_end,
        .uid = geteuid(),
        .gid = getegid(),
        .has_terminal = jail->job.terminal >= 0 || isatty(0) || isatty(1) || isatty(2),
    };
    if ((jail->init = clone_init(&init, jail->channel)) < 0) {
        error_set_errno(err, "cannot make the jail's namespaces");
        advise_on_namespaces(err);
        return false;
    }
    return confine_memory(err);
}

/* A container may forbid filters, and there the proxy is still the only protection. */
void jail_confine_proxy(void)
{
    struct error err;
    if (!(confine_memory(&err) && confine_supervisor(&err)))
        notice("%s; the rules hold all the same", err.text);
}

int jail_enter(char *const *words)
{
    (void)words;
    notice("%s is only used on macOS", JAIL_ENTRY_WORD);
    return EXIT_REFUSED;
}

const char *jail_token(const struct jail *jail)
{
    (void)jail;
    return NULL;
}

struct jail *jail_create(const struct plan *plan, struct audit *audit, struct error *err)
{
    struct jail *jail = calloc(1, sizeof *jail);
    if (!jail) {
        error_set(err, "out of memory");
        return NULL;
    }
    jail->channel = -1;
    for (size_t i = 0; i < HANDLE_COUNT; i++)
        jail->handles[i] = -1;
    jail->write_notify.violations = (struct violations){.files = &plan->files, .audit = audit};
    job_open(&jail->job);
    for (int i = 0; i < JAIL_TERMINALS; i++) {
        unsigned device = 0;
        ioctl(i < STANDARD_STREAMS ? i : jail->job.terminal, TIOCGDEV, &device);
        jail->terminals[i] = device;
    }
    if (streams_prepare(&jail->streams, true, err) &&
        resources_prepare(&jail->resources, plan, err) && start_init(jail, plan, err))
        return jail;
    jail_destroy(jail);
    return NULL;
}

static bool find_process(void *context, const struct client_socket *socket, struct process *found)
{
    struct jail *jail = context;
    return socket_owner_find(&jail->owners, socket, found);
}

/* Only a process in the jail's network can make a socket there. Init answers at once. */
static int open_socket(void *context, int family)
{
    const struct jail *jail = context;
    int source = jail->handles[HANDLE_SOCKET_SOURCE];
    int error;
    int fd;
    if (!fd_send_packet(source, &family, sizeof family, -1) ||
        !fd_receive_packet(source, &error, sizeof error, &fd))
        return -1;
    errno = error;
    return fd;
}

struct client_network jail_network(struct jail *jail)
{
    return (struct client_network){jail, find_process, open_socket};
}

bool jail_await(struct jail *jail, struct proxy *proxy, struct error *err)
{
    if (!confine_supervisor(err) || !streams_start(&jail->streams, err))
        return false;
    struct message message;
    do {
        int fd;
        if (!channel_receive(jail->channel, &message, &fd))
            return fail_errno(err, "lost the jail while it was being built");
        if (message.type == MESSAGE_FAILED) {
            *err = message.error;
            advise_on_namespaces(err);
            return false;
        }
        if (message.type == MESSAGE_HANDLE)
            jail->handles[message.value] = fd;
        if (message.type == MESSAGE_SOCKET &&
            !proxy_serve(proxy, fd, (enum door)(message.value >> 16), (uint16_t)message.value, err))
            return false;
    } while (message.type != MESSAGE_READY);
    jail->owners.diagnostics = jail->handles[HANDLE_DIAGNOSTICS];
    jail->owners.processes = jail->handles[HANDLE_PROCESSES];
    jail->write_notify.listener = jail->handles[HANDLE_WRITES];
    jail->write_notify.root = jail->handles[HANDLE_ROOT];
    jail->write_notify.owners = &jail->owners;
    return jail->write_notify.listener < 0 || write_notify_start(&jail->write_notify, err);
}

static void on_message(void *owner)
{
    struct jail *jail = owner;
    struct message message;
    bool alive = channel_receive(jail->channel, &message, NULL);
    if (!alive || message.type == MESSAGE_ENDED) {
        jail->has_status = alive;
        jail->wait_status = alive ? message.value : 0;
        watch_stop(&jail->channel_watch);
        jail->ended.wake(jail->ended.owner);
    } else if (message.type == MESSAGE_FAILED) {
        notice("%s", message.error.text);
    } else if (message.type == MESSAGE_TIMED_OUT) {
        jail->timed_out = true;
    } else if (message.type == MESSAGE_TERMINAL) {
        job_on_terminal_signal(&jail->job, message.value);
    } else if (message.type == MESSAGE_WANTS_TERMINAL) {
        job_on_terminal_wanted(&jail->job);
    } else if (message.type == MESSAGE_STOPPED) {
        job_on_stop(&jail->job, message.value);
    }
}

static void on_signals(void *owner)
{
    job_pass_signals(owner);
}

bool jail_launch(struct jail *jail, uv_loop_t *loop, struct jail_events events, struct error *err)
{
    jail->ended = events.ended;
    jail->job.reload = events.reload;
    if (!job_begin(&jail->job, jail->channel, jail->init, err))
        return false;
    jail->channel_watch = watch_start(loop, jail->channel, (struct waker){on_message, jail});
    jail->signal_watch =
        watch_start(loop, jail->job.signals, (struct waker){on_signals, &jail->job});
    if (!jail->channel_watch || !jail->signal_watch ||
        !channel_send(jail->channel, MESSAGE_LAUNCH, 0, -1))
        return fail_errno(err, "cannot launch the command");
    jail->launched = true;
    return true;
}

void jail_stop(struct jail *jail)
{
    channel_send(jail->channel, MESSAGE_STOP, 0, -1);
}

const dev_t *jail_terminals(const struct jail *jail)
{
    return jail->terminals;
}

void jail_exec(struct jail *jail, int caller)
{
    channel_send(jail->channel, MESSAGE_EXEC, 0, caller);
}

static struct jail_outcome outcome_of(const struct jail *jail)
{
    if (!jail->has_status) {
        if (jail->launched)
            notice("the jail's init process has ended, and the command with it");
        return (struct jail_outcome){.status = EXIT_REFUSED};
    }
    if (jail->timed_out)
        return (struct jail_outcome){.status = EXIT_TIMED_OUT};
    if (WIFEXITED(jail->wait_status))
        return (struct jail_outcome){.status = WEXITSTATUS(jail->wait_status)};
    int number = WTERMSIG(jail->wait_status);
    if (number == SIGSYS)
        notice("SIGSYS ended the command; if it is a 32-bit program, those cannot run in the jail");
    return (struct jail_outcome){
        .status = EXIT_SIGNAL_BASE + number,
        .interrupted = number == SIGINT && jail->job.saw_interrupt && getsid(0) != getpid(),
    };
}

struct jail_outcome jail_destroy(struct jail *jail)
{
    watch_stop(&jail->channel_watch);
    watch_stop(&jail->signal_watch);
    if (jail->init > 0) {
        kill(jail->init, SIGKILL);
        while (waitpid(jail->init, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    job_close(&jail->job);
    bool output_is_whole = streams_finish(&jail->streams);
    struct jail_outcome outcome = outcome_of(jail);
    outcome.may_have_written = write_notify_finish(&jail->write_notify) && jail->launched;
    outcome.limit_reached = resources_release(&jail->resources);
    if (jail->timed_out)
        outcome.limit_reached = "--timeout";
    if (!output_is_whole && outcome.status == 0)
        outcome.status = EXIT_REFUSED;
    fd_close(&jail->channel);
    for (size_t i = 0; i < HANDLE_COUNT; i++)
        fd_close(&jail->handles[i]);
    free(jail);
    return outcome;
}
