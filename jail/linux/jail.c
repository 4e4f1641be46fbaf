/* The Linux back end, as seen from the supervisor. init.c is the other side. */
#include "jail/jail.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "base/thread.h"
#include "files/held/store.h"
#include "jail/container/init/entry.h"
#include "jail/container/setup.h"
#include "jail/inner.h"
#include "jail/linux/init/channel.h"
#include "jail/linux/init/init.h"
#include "jail/linux/init/mount_api.h"
#include "jail/linux/init/plan.h"
#include "jail/linux/init_start.h"
#include "jail/linux/inner_sockets.h"
#include "jail/linux/job.h"
#include "jail/linux/launcher.h"
#include "jail/linux/namespace_advice.h"
#include "jail/linux/notify/call_sources.h"
#include "jail/linux/queries_client.h"
#include "jail/linux/resources.h"
#include "jail/linux/socket_protection.h"
#include "jail/linux/streams/kept_relays.h"
#include "jail/linux/streams/standard_streams.h"
#include "proxy/io/watch.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct jail {
    pid_t init; /* 0 if it is no child of this process */
    const struct launcher *launcher;
    struct launch launch;
    int channel, plan_socket;
    struct standard_streams streams;
    struct kept_relays kept;
    int handles[HANDLE_COUNT];
    struct queries_client queries;
    int call_news; /* see notify/call_sources.h */
    struct resources resources;
    struct job job;
    struct watch *channel_watch, *signal_watch;
    struct waker ended;
    dev_t terminals[JAIL_TERMINALS];
    bool ignores_children, is_lost, has_status, timed_out;
    bool routes_only_loopback, has_reaper;
    pthread_t reaper;
    int wait_status;
    const char *limit_reached; /* as init has reported it */
};

/* If init has given up meanwhile, jail_await reads why. */
bool jail_build(struct jail *jail, const struct plan *plan, struct recorder log, struct error *err)
{
    (void)log; /* the file guard reports on files */
    AUTO_CLOSE int socket = fd_take(&jail->plan_socket);
    if (!kept_relays_prepare(&jail->kept, plan, err))
        return false;
    struct init_plan sent = {
        .settings = {.limits = resources_plan(&jail->resources),
                     .host_ports = plan->host_ports,
                     .named_ports = plan->named_ports,
                     .home_turn = plan->home_ticket->turn,
                     .home_mount = plan->home_ticket->mount,
                     .timeout_ms = plan->timeout_ms,
                     .is_adopted = jail->launcher,
                     .quiet = plan->quiet,
                     .records_reads = plan->files.records.reads,
                     .is_unwatched = plan->files.is_unwatched,
                     .delegates = plan->delegates,
                     .has_terminal = jail->job.terminal >= 0 || isatty(0) || isatty(1) ||
                                     isatty(2) || jail->kept.has_terminal,
                     .allows_namespaces = plan->files.allows_namespaces,
                     .guards_sockets = plan->files.allows_namespaces ||
                                       socket_protection(NULL) == SOCKETS_BY_GUARD,
                     .ignores_children = jail->ignores_children,
                     .user_mask = jail->job.user_mask},
        .directory = plan->directory,
        .command = {.items = (char **)plan->command},
        .environment = plan->environment,
        .view = plan->files.view,
        .kept = jail->kept.fds,
        .wasi = plan->wasi,
        .commands = plan->files.commands,
        .search = plan->files.search,
    };
    if (plan->files.can_hold &&
        !path_join(sent.settings.held_folder, plan->files.project->folder, HELD_FOLDER))
        return fail(err, "the path of the state folder is too long");
    streams_hand_over_files(&jail->streams, &plan->files);
    /* Or this jail would see the home as the others remember it, and miss what it must hide. */
    if (plan->home_ticket->context >= 0 && !mount_forget_names(plan->home_ticket->context))
        return fail_errno(err, "cannot bring the home layer up to date");
    memcpy(sent.settings.streams, jail->streams.each, sizeof sent.settings.streams);
    while (plan->command[sent.command.count])
        sent.command.count++;
    if (jail->launcher && !jail->launcher->start(&jail->launch, plan, &sent, err))
        return false;
    if (jail->launcher && !jail->launcher->end)
        jail->init = jail->launch.child;
    if (jail->launcher) /* a security module may refuse a container our memory file */
        sent.view.shared = (struct span){0};
    return init_plan_send(socket, &sent) || errno == EPIPE || errno == ECONNRESET ||
           fail_errno(err, "cannot send the jail its plan");
}

static bool start_init(struct jail *jail, struct error *err)
{
    int channel[2] = {-1, -1};
    int plan_socket[2] = {-1, -1};
    bool has_sockets =
        system_socket_pair(SOCK_SEQPACKET, channel) && system_socket_pair(SOCK_STREAM, plan_socket);
    jail->plan_socket = plan_socket[0];
    jail->channel = channel[0];
    jail->ignores_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
    if (has_sockets && jail->launcher) {
        jail->launch.channel = channel[1];
        jail->launch.plan_socket = plan_socket[1];
        return true;
    }
    if (has_sockets)
        jail->init = init_start(channel[1], plan_socket[1], err);
    else
        error_set_errno(err, "cannot make a channel to the jail");
    fd_close(&channel[1]);
    fd_close(&plan_socket[1]);
    return jail->init > 0;
}

int jail_enter(char *const *words)
{
    if (*words && !strcmp(*words, CONTAINER_INIT_WORD))
        container_init_main();
    if (getpid() == 1)
        init_main();
    notice("%s is for sandy-net's own use", JAIL_ENTRY_WORD);
    return EXIT_REFUSED;
}

const char *jail_token(const struct jail *jail)
{
    (void)jail;
    return NULL;
}

struct jail *jail_create(const struct backend *backend, struct limits limits, struct error *err)
{
    struct jail *jail = calloc(1, sizeof *jail);
    if (!jail) {
        error_set(err, "out of memory");
        return NULL;
    }
    jail->channel = jail->plan_socket = jail->call_news = jail->queries.socket = -1;
    jail->launcher = backend->launcher;
    jail->launch = (struct launch){limits, .channel = -1, .plan_socket = -1, .to_child = -1};
    jail->routes_only_loopback = backend->routes_only_loopback;
    if (jail->launcher && jail->launcher->sets_limits)
        limits = (struct limits){0};
    for (size_t i = 0; i < HANDLE_COUNT; i++)
        jail->handles[i] = -1;
    job_open(&jail->job);
    for (int i = 0; i < JAIL_TERMINALS; i++) {
        unsigned device = 0;
        ioctl(i < STANDARD_STREAMS ? i : jail->job.terminal, TIOCGDEV, &device);
        jail->terminals[i] = device;
    }
    if (streams_prepare(&jail->streams, !jail->launcher, err) &&
        resources_prepare(&jail->resources, limits, err) && start_init(jail, err))
        return jail;
    jail_end(jail);
    jail_finish(jail);
    jail_free(jail);
    return NULL;
}

struct client_network jail_network(struct jail *jail)
{
    struct client_network network = queries_client_network(&jail->queries);
    network.routes_only_loopback = jail->routes_only_loopback;
    return network;
}

static bool connect_guard(struct jail *jail, struct error *err)
{
    int ends[2];
    if (jail->handles[HANDLE_WRITES] < 0)
        return true;
    if (!system_socket_pair(SOCK_SEQPACKET, ends))
        return fail_errno(err, "cannot connect to the file guard");
    jail->call_news = ends[0];
    jail->handles[HANDLE_CALL_NEWS] = ends[1];
    return true;
}

bool jail_await(struct jail *jail, struct proxy *proxy, struct write_notify_handles *handles,
                struct error *err)
{
    if (!streams_start(&jail->streams, err) || !kept_relays_start(&jail->kept, err))
        return false;
    struct message message;
    do {
        int fd;
        if (!channel_receive(jail->channel, &message, &fd))
            return fail_errno(err, "lost the jail while it was being built");
        if (message.type == MESSAGE_FAILED) {
            *err = message.error;
            if (!jail->launcher)
                advise_on_namespaces(err);
            return false;
        }
        if (message.type == MESSAGE_HANDLE)
            jail->handles[message.value] = fd;
        if (message.type == MESSAGE_SOCKET &&
            !proxy_serve(proxy, fd, (enum door)(message.value >> 16), (uint16_t)message.value, err))
            return false;
    } while (message.type != MESSAGE_READY);
    if (!connect_guard(jail, err))
        return false;
    jail->queries.socket = jail->handles[HANDLE_QUERIES];
    memcpy(handles->fds, jail->handles, sizeof handles->fds);
    handles->name_events = jail->handles[HANDLE_NAME_EVENTS];
    return true;
}

static void on_message(void *owner)
{
    struct jail *jail = owner;
    struct message message;
    bool alive = channel_receive(jail->channel, &message, NULL);
    if (!alive || message.type == MESSAGE_ENDED) {
        jail->has_status = alive;
        jail->is_lost = !alive;
        jail->wait_status = alive ? message.value : 0;
        watch_stop(&jail->channel_watch);
        jail->ended.wake(jail->ended.owner);
    } else if (message.type == MESSAGE_FAILED) {
        notice("%s", message.error.text);
    } else if (message.type == MESSAGE_TIMED_OUT) {
        jail->timed_out = true;
    } else if (message.type == MESSAGE_LIMIT_REACHED && (unsigned)message.value < LIMIT_COUNT) {
        jail->limit_reached = limit_kinds[message.value].option;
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

void jail_exec(struct jail *jail, int caller, unsigned number)
{
    if (!jail->queries.wants_calls)
        jail->queries.wants_calls =
            jail->call_news < 0 ||
            fd_send_packet(jail->call_news, &(struct call_news){0}, sizeof(struct call_news), -1);
    channel_send(jail->channel, MESSAGE_EXEC, (int)number, caller);
}

struct inner_sockets jail_inner_sockets(const struct jail *jail)
{
    return (struct inner_sockets){jail->handles[HANDLE_INNER_STARTS], jail->call_news};
}

int jail_take_delegation_socket(struct jail *jail)
{
    return fd_take(&jail->handles[HANDLE_DELEGATION]);
}

static struct jail_outcome outcome_of(const struct jail *jail)
{
    if (!jail->has_status) {
        if (jail->is_lost)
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

static void *reap_init(void *argument)
{
    const struct jail *jail = argument;
    while (waitpid(jail->init, NULL, 0) < 0 && errno == EINTR)
        continue;
    return NULL;
}

/*
 * An init that has reported the status is alone, and only its slow exit is left. A thread waits for
 * that, since the file guard's listener ends on older kernels only when init has been reaped.
 */
static void end_init(struct jail *jail)
{
    kill(jail->init, SIGKILL);
    jail->has_reaper = jail->has_status && !jail->launcher &&
                       !job_may_have_lost_terminal(&jail->job) &&
                       thread_start(&jail->reaper, reap_init, jail);
    if (!jail->has_reaper)
        reap_init(jail);
}

void jail_end(struct jail *jail)
{
    watch_stop(&jail->channel_watch);
    watch_stop(&jail->signal_watch);
    if (jail->init > 0)
        end_init(jail);
    if (jail->launcher && jail->launcher->end) {
        shutdown(jail->channel, SHUT_RDWR);
        jail->launcher->end(&jail->launch);
    }
    job_close(&jail->job);
}

struct jail_outcome jail_finish(struct jail *jail)
{
    bool output_is_whole = streams_finish(&jail->streams);
    output_is_whole &= kept_relays_finish(&jail->kept);
    struct jail_outcome outcome = outcome_of(jail);
    outcome.limit_reached = resources_release(&jail->resources);
    if (jail->timed_out || jail->limit_reached)
        outcome.limit_reached = jail->timed_out ? "--timeout" : jail->limit_reached;
    if (!output_is_whole && outcome.status == 0)
        outcome.status = EXIT_REFUSED;
    queries_client_stop(&jail->queries);
    fd_close(&jail->channel);
    fd_close(&jail->call_news);
    fd_close(&jail->plan_socket);
    fd_close(&jail->launch.channel);
    fd_close(&jail->launch.plan_socket);
    for (size_t i = 0; i < HANDLE_COUNT; i++)
        fd_close(&jail->handles[i]);
    return outcome;
}

void jail_free(struct jail *jail)
{
    if (jail && jail->has_reaper)
        pthread_join(jail->reaper, NULL);
    free(jail);
}
