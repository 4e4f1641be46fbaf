#include "cli/call_foreground.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "cli/call_terminal.h"
#include "jail/caller_streams.h"

#include <errno.h>
#include <signal.h>

static int signal_pipe[2];

static void note_signal(int number)
{
    int saved = errno;
    (void)!write(signal_pipe[1], &(uint8_t){(uint8_t)number}, 1);
    errno = saved;
}

static void handle_signals(void (*handler)(int))
{
    static const int passed[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                 SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH};
    for (size_t i = 0; i < COUNT_OF(passed); i++)
        sigaction(passed[i], &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART},
                  NULL);
}

static void pass_signal(const struct call *call, const struct call_terminal *terminal)
{
    uint8_t number;
    if (read(signal_pipe[0], &number, 1) != 1)
        return;
    if (number == SIGWINCH && terminal->has_begun)
        call_terminal_resize(terminal);
    else
        call_signal(call, number);
}

static void hear(struct call *call, struct call_terminal *terminal, int started)
{
    enum call_report_type type = call_hear(call);
    if (type == CALL_REPORT_TERMINAL)
        call_terminal_begin(terminal, call->terminal);
    if (type == CALL_REPORT_STARTED && started >= 0)
        (void)!fd_write_all(started, "", 1);
}

static void await_end(struct call *call, int started)
{
    struct call_terminal terminal = {0};
    while (!call->has_ended) {
        struct pollfd watched[2 + CALL_TERMINAL_WATCHES] = {
            {.fd = call->socket, .events = POLLIN}, {.fd = signal_pipe[0], .events = POLLIN}};
        call_terminal_watch(&terminal, watched + 2);
        if (poll(watched, COUNT_OF(watched), -1) < 0)
            continue;
        bool had_reader = !terminal.has_lost_reader;
        call_terminal_relay(&terminal, watched + 2);
        if (had_reader && terminal.has_lost_reader)
            call_signal(call, SIGHUP); /* or `exec --tty yes | head` would never end */
        if (watched[1].revents)
            pass_signal(call, &terminal);
        if (watched[0].revents)
            hear(call, &terminal, started);
    }
    call_terminal_end(&terminal);
}

static bool prepare(struct call_order *order, struct caller_streams **streams, struct error *err)
{
    signal(SIGPIPE, SIG_IGN);
    if (!system_pipe(signal_pipe) || fcntl(signal_pipe[1], F_SETFL, O_NONBLOCK) < 0)
        return fail_errno(err, "cannot watch for signals");
    if (order->has_terminal)
        call_terminal_measure(&order->rows, &order->columns);
    return order->has_terminal ||
           (*streams = caller_streams_prepare(order->streams, order->is_closed, err));
}

void call_foreground(struct call *call, int control, struct call_order *order, int started)
{
    struct caller_streams *streams = NULL;
    struct error err;
    *call = CALL_NONE;
    call->control = control;
    if (!prepare(order, &streams, &err))
        call_fail(call, &err);
    bool is_announced = !call->has_ended && call_announce(call, control, order);
    /* No sooner, so that the user can leave a jail that does not answer. */
    handle_signals(note_signal);
    if (is_announced && call_start(call, order) && streams && !caller_streams_start(streams, &err))
        call_fail(call, &err);
    await_end(call, started);
    handle_signals(SIG_DFL); /* a daemon may hold the streams, and the user must be able to leave */
    if (streams && !caller_streams_finish(streams) && call->end.status == 0)
        call->end.status = EXIT_REFUSED;
    if (call->end.error[0] && !call->end.is_announced)
        notice("%s", call->end.error);
}
