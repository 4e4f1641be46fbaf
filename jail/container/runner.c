#include "jail/container/runner.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "jail/container/arguments.h"
#include "jail/container/run_folder.h"
#include "jail/container/terminal_relay.h"
#include "jail/linux/init/channel.h"
#include "jail/linux/init/signals.h"

#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>

enum {
    SLOW_START_MS = 15000,
    REMOVAL_SECONDS = 10, /* for the client to see the container's end, and remove it */
};

#define SOCKET_PATH RUNNER_ENTRY_FOLDER "/" CONTAINER_SOCKET_NAME

struct runner {
    struct codec message; /* holds the texts of the orders */
    struct container_orders orders;
    struct engine engine;
    struct engine_client client;
    bool may_have_container;
    struct terminal_relay terminal;
    int listener;
};

static bool receive_orders(struct runner *runner)
{
    system_close_from(RUNNER_FDS_END);
    for (int fd = RUNNER_SUPERVISOR; fd < RUNNER_FDS_END; fd++)
        if (fcntl(fd, F_SETFD, FD_CLOEXEC) < 0)
            return false;
    if (!codec_receive(RUNNER_SUPERVISOR, &runner->message, NULL))
        return false;
    orders_transfer(&runner->message, &runner->orders);
    errno = ENOMEM;
    return !runner->message.failed &&
           fd_receive_packet(RUNNER_SUPERVISOR, &(char){0}, 1, &runner->terminal.input) &&
           fd_receive_packet(RUNNER_SUPERVISOR, &(char){0}, 1, &runner->terminal.output);
}

/* By a relative path, since an address holds only 107 bytes. No client starts in the workspace. */
static bool listen_for_init(struct runner *runner, struct error *err)
{
    struct sockaddr_un address = {AF_UNIX, SOCKET_PATH};
    runner->listener = system_socket(AF_UNIX, SOCK_STREAM);
    return (runner->listener >= 0 && fchdir(RUNNER_LOCK) == 0 &&
            bind(runner->listener, (struct sockaddr *)&address, sizeof address) == 0 &&
            listen(runner->listener, 1) == 0 && chdir("/") == 0) ||
           fail_errno(err, "cannot make a socket in %s", runner->orders.folder);
}

static void stop_listening(struct runner *runner)
{
    unlinkat(RUNNER_LOCK, SOCKET_PATH, 0);
    fd_close(&runner->listener);
}

static void remove_container(void *engine, const char *name)
{
    engine_remove_container(engine, name);
}

static bool start_client(struct runner *runner, struct error *err)
{
    AUTO_STRINGS struct strings words = {0};
    if (!engine_identify(&runner->engine, RUNNER_SUPERVISOR, err))
        return false;
    run_folder_sweep(runner->orders.folder, remove_container, &runner->engine);
    if (!container_arguments(&runner->engine, &words))
        return fail_memory(err);
    return runner->may_have_container = engine_start(
               &runner->engine, (const char *const *)words.items, &runner->client, err);
}

/* There is no deadline: podman's first start of a large image can take minutes. */
static bool await_init(struct runner *runner, struct error *err)
{
    struct pollfd watched[] = {{.fd = RUNNER_SUPERVISOR, .events = POLLIN},
                               {.fd = runner->listener, .events = POLLIN},
                               {.fd = runner->client.ended, .events = POLLIN}};
    if (poll(watched, COUNT_OF(watched), SLOW_START_MS) == 0)
        notice("still waiting for %s to start the container", runner->orders.backend);
    while (poll(watched, COUNT_OF(watched), -1) < 0 && errno == EINTR)
        continue;
    if (watched[0].revents)
        return fail(err, "the launch was given up");
    if (watched[1].revents)
        return true;
    AUTO_BUFFER struct buffer printed = {0};
    engine_finish(&runner->client, REMOVAL_SECONDS, -1, &printed);
    engine_explain_failure(&runner->engine, buffer_span(&printed), RUNNER_SUPERVISOR, err);
    return false;
}

/* The file guard stands to the container as this process does. Yama, for one, would stop both. */
static int try_to_read(pid_t process)
{
    struct iovec local = {&(char){0}, 1};
    struct iovec remote = {NULL, 1};
    return process_vm_readv(process, &local, 1, &remote, 1, 0) < 0 && errno != EFAULT ? errno : 0;
}

/* init/entry.c has the other side. */
static bool connect_init(struct runner *runner, struct error *err)
{
    AUTO_CLOSE int init = system_accept(runner->listener);
    AUTO_CODEC struct codec message = {0};
    struct setup_values *values = &runner->orders.setup.values;
    struct terminal_relay *terminal = &runner->terminal;
    stop_listening(runner);
    values->unreadable = try_to_read(system_peer_process(init));
    if (setup_has_terminal(values))
        terminal_relay_describe(terminal, values);
    setup_transfer(&message, &runner->orders.setup);
    bool is_connected =
        init >= 0 && fcntl(init, F_SETFL, 0) == 0 &&
        codec_send(init, &message, values->is_terminal[STDERR_FILENO] ? -1 : STDERR_FILENO) &&
        fd_receive_packet(init, &(char){0}, 1, &terminal->inner);
    /* Raw mode comes before the command can show a prompt. */
    terminal_relay_prepare(terminal, (struct pollfd[TERMINAL_RELAY_WATCHED]){0});
    return (is_connected && fd_send_packet(init, "", 1, RUNNER_CHANNEL) &&
            fd_send_packet(init, "", 1, RUNNER_PLAN)) ||
           fail_errno(err, "cannot connect to the container's init");
}

static void relay_until_the_end(struct terminal_relay *terminal)
{
    AUTO_CLOSE int signals = signals_open((const int[]){SIGWINCH, SIGCONT}, 2, SFD_NONBLOCK);
    struct pollfd watched[2 + TERMINAL_RELAY_WATCHED] = {
        {.fd = RUNNER_SUPERVISOR, .events = POLLIN}, {.fd = signals, .events = POLLIN}};
    while (!watched[0].revents) {
        if (poll(watched, COUNT_OF(watched), terminal_relay_prepare(terminal, watched + 2)) < 0)
            continue;
        if (read(signals, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo)) > 0)
            terminal_relay_refresh(terminal);
        terminal_relay_copy(terminal, watched + 2);
    }
}

/* A client that exits with 0 has seen the container removed. */
static void clean_up(struct runner *runner)
{
    AUTO_BUFFER struct buffer unused = {0};
    terminal_relay_finish(&runner->terminal);
    stop_listening(runner);
    bool is_removed =
        runner->client.pid > 0 && engine_finish(&runner->client, REMOVAL_SECONDS, -1, &unused);
    if (runner->may_have_container && !is_removed)
        engine_remove_container(&runner->engine, path_basename(runner->orders.folder));
    run_folder_remove(runner->orders.folder);
}

_Noreturn void runner_main(void)
{
    static struct runner runner = {
        .engine.orders = &runner.orders, .terminal.inner = -1, .listener = -1};
    struct error err;
    system_set_process_name("sandy-net-run");
    if (!receive_orders(&runner)) {
        error_set_errno(&err, "cannot receive the container's plan");
        channel_send_error(RUNNER_CHANNEL, &err);
        _exit(EXIT_REFUSED); /* the next runner removes the folder */
    }
    bool has_started = listen_for_init(&runner, &err) && start_client(&runner, &err) &&
                       await_init(&runner, &err) && connect_init(&runner, &err);
    if (!has_started && poll(&(struct pollfd){RUNNER_SUPERVISOR, POLLIN, 0}, 1, 0) == 0)
        channel_send_error(RUNNER_CHANNEL, &err);
    close(RUNNER_CHANNEL);
    close(RUNNER_PLAN);
    if (has_started)
        relay_until_the_end(&runner.terminal);
    clean_up(&runner);
    _exit(0);
}
