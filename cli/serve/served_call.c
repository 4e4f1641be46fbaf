#include "cli/serve/served_call.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "cli/serve/request_reader.h"

#include <errno.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

enum {
    PIECE_BYTES = 64 * 1024,
    MOST_LAST_BYTES = 1 << 20, /* what a pipe can hold; a daemon may write for ever */
    PATIENCE_MS = 10000,       /* beyond a time limit or a kill */
    END_OF_FILE_KEY = 4,
    WATCHED_INPUT = SERVED_CALL_OUTPUTS,
    WATCHED_CALL,
};

struct served_call *served_call_new(void)
{
    struct served_call *served = malloc(sizeof *served);
    const struct served_call_output output = {.fd = -1,
                                              .kept.limit = 2 * SERVED_CALL_MOST_KEPT_BYTES};
    if (served)
        *served = (struct served_call){
            .call = CALL_NONE,
            .input = {.fd = -1, .unsent.limit = 8 * READER_MOST_BYTES, .last_byte = '\n'},
            .outputs = {output, output},
        };
    return served;
}

static bool open_pipe(int *own, int *far, bool is_input)
{
    int ends[2];
    if (!system_pipe(ends))
        return false;
    *own = ends[is_input];
    *far = ends[!is_input];
    return fcntl(*own, F_SETFL, O_NONBLOCK) == 0;
}

static void close_input(struct served_call *served, bool is_broken)
{
    fd_close(&served->input.fd);
    buffer_clear(&served->input.unsent);
    served->input.is_broken = is_broken;
}

static void write_input(struct served_call *served)
{
    struct served_call_input *input = &served->input;
    struct span unsent = buffer_span(&input->unsent);
    if (input->fd < 0)
        return;
    ssize_t written = unsent.length ? write(input->fd, unsent.data, unsent.length) : 0;
    if (written < 0 && errno != EAGAIN && errno != EINTR)
        close_input(served, true);
    if (written < 0)
        return;
    input->taken += (uint64_t)written;
    buffer_consume(&input->unsent, (size_t)written);
    if (input->has_end && !buffer_length(&input->unsent))
        close_input(served, false);
}

void served_call_send_input(struct served_call *served, bool ends)
{
    struct served_call_input *input = &served->input;
    struct span unsent = buffer_span(&input->unsent);
    if (unsent.length)
        input->last_byte = unsent.data[unsent.length - 1];
    /* Within a line, the first such key only hands that line over. */
    for (int keys = input->last_byte == '\n' ? 1 : 2; ends && served->has_terminal && keys; keys--)
        buffer_add_u8(&input->unsent, END_OF_FILE_KEY);
    input->has_end |= ends;
    write_input(served);
}

void served_call_start(struct served_call *served, struct served_jail *jail,
                       struct call_order *order)
{
    struct error err;
    int *far = order->streams;
    far[0] = far[1] = far[2] = -1;
    served->has_terminal = order->has_terminal;
    served->gives_up_ms =
        order->timeout_ms ? time_monotonic_ms() + (int64_t)order->timeout_ms + PATIENCE_MS : 0;
    served->rows = order->rows;
    served->columns = order->columns;
    if (order->has_terminal ||
        (open_pipe(&served->input.fd, &far[0], true) &&
         open_pipe(&served->outputs[SERVED_CALL_STDOUT].fd, &far[1], false) &&
         open_pipe(&served->outputs[SERVED_CALL_STDERR].fd, &far[2], false))) {
        served_jail_call(jail, &served->call, order);
    } else {
        error_set_errno(&err, "cannot make pipes for the command");
        call_fail(&served->call, &err);
    }
    for (int i = 0; i < CALL_STREAMS; i++)
        fd_close(&far[i]);
}

void served_call_list_fds(const struct served_call *served,
                          struct pollfd fds[SERVED_CALL_WATCHED_FDS])
{
    for (size_t i = 0; i < SERVED_CALL_OUTPUTS; i++)
        fds[i] = (struct pollfd){.fd = served->outputs[i].fd, .events = POLLIN};
    fds[WATCHED_INPUT] = (struct pollfd){
        .fd = buffer_length(&served->input.unsent) ? served->input.fd : -1, .events = POLLOUT};
    fds[WATCHED_CALL] = (struct pollfd){.fd = served->call.socket, .events = POLLIN};
}

/* Returns how much there was. */
static size_t read_output(const struct served_call *served, struct served_call_output *output)
{
    char piece[PIECE_BYTES];
    ssize_t length = output->fd < 0 ? 0 : read(output->fd, piece, sizeof piece);
    if (length == 0 || (length < 0 && errno != EAGAIN && errno != EINTR))
        fd_close(&output->fd);
    if (length <= 0)
        return 0;
    uint64_t room = output->is_cut || served->lacks_room ? 0 : served->most_output - output->total;
    buffer_add(&output->kept, piece, SMALLER((size_t)length, room));
    output->is_cut = (size_t)length > room || output->kept.failed;
    output->total += (uint64_t)length;
    return (size_t)length;
}

void served_call_resize(struct served_call *served, uint16_t rows, uint16_t columns)
{
    served->rows = rows;
    served->columns = columns;
    if (served->call.terminal >= 0)
        ioctl(served->call.terminal, TIOCSWINSZ,
              &(struct winsize){.ws_row = rows, .ws_col = columns});
}

static void take_terminal(struct served_call *served)
{
    int master = served->call.terminal;
    if (!served->has_terminal || served->outputs[SERVED_CALL_STDOUT].fd >= 0 ||
        served->input.fd >= 0)
        return;
    if (fcntl(master, F_SETFL, O_NONBLOCK) < 0 ||
        (served->outputs[SERVED_CALL_STDOUT].fd = fcntl(master, F_DUPFD_CLOEXEC, 0)) < 0 ||
        (served->input.fd = fcntl(master, F_DUPFD_CLOEXEC, 0)) < 0) {
        struct error err;
        error_set_errno(&err, "cannot use the command's terminal");
        call_fail(&served->call, &err);
    }
    served_call_resize(served, served->rows, served->columns);
}

static bool is_overdue(const struct served_call *served)
{
    return served->gives_up_ms && time_monotonic_ms() >= served->gives_up_ms;
}

bool served_call_is_due(const struct served_call *served,
                        const struct pollfd fds[SERVED_CALL_WATCHED_FDS])
{
    for (size_t i = 0; i < SERVED_CALL_WATCHED_FDS; i++)
        if (fds[i].revents)
            return true;
    return served->call.has_ended || is_overdue(served);
}

/* A command can stop the process that waits for it, or hang in the kernel. */
static void give_up(struct served_call *served)
{
    call_fail(&served->call,
              &(struct error){.text = "the jail could not end the command, which may still run"});
    served->call.end.timed_out = !served->is_killed;
    served->is_killed = false;
}

void served_call_advance(struct served_call *served,
                         const struct pollfd fds[SERVED_CALL_WATCHED_FDS])
{
    for (size_t i = 0; i < SERVED_CALL_OUTPUTS; i++)
        if (fds[i].revents)
            read_output(served, &served->outputs[i]);
    /* A terminal that nobody has open any more takes no input, but reports no error either. */
    if (fds[WATCHED_INPUT].revents & POLLHUP)
        close_input(served, true);
    if (fds[WATCHED_INPUT].revents)
        write_input(served);
    if (fds[WATCHED_CALL].revents && call_hear(&served->call) == CALL_REPORT_TERMINAL)
        take_terminal(served);
    if (!fds[WATCHED_CALL].revents && !served->call.has_ended && is_overdue(served))
        give_up(served);
}

bool served_call_signal(const struct served_call *served, int number)
{
    struct pollfd room = {.fd = served->call.socket, .events = POLLOUT};
    if (room.fd >= 0 && poll(&room, 1, 0) == 0)
        return false;
    call_signal(&served->call, number);
    return true;
}

void served_call_kill(struct served_call *served)
{
    shutdown(served->call.socket, SHUT_WR);
    if (!served->is_killed)
        served->gives_up_ms = time_monotonic_ms() + PATIENCE_MS;
    served->is_killed = true;
}

bool served_call_is_truncated(const struct served_call *served)
{
    return served->outputs[SERVED_CALL_STDOUT].is_cut || served->outputs[SERVED_CALL_STDERR].is_cut;
}

static void read_last_output(const struct served_call *served, struct served_call_output *output)
{
    for (size_t done = 0, length = 1; length && done < MOST_LAST_BYTES; done += length)
        length = read_output(served, output);
}

json_t *served_call_finish(struct served_call *served, bool has_records)
{
    for (size_t i = 0; i < SERVED_CALL_OUTPUTS; i++)
        read_last_output(served, &served->outputs[i]);
    if (served->is_killed && served->call.socket < 0) /* the jail has hung up in answer */
        served->call.end =
            (struct call_report){CALL_REPORT_ENDED, .status = EXIT_SIGNAL_BASE + SIGKILL};
    json_auto_t *result = call_finish(&served->call, has_records);
    if (served->seen_denials)
        json_object_set(result, "denials", served->seen_denials);
    json_t *sizes = json_pack("{s:I,s:I,s:b}", "stdout_bytes",
                              (json_int_t)served->outputs[SERVED_CALL_STDOUT].total, "stderr_bytes",
                              (json_int_t)served->outputs[SERVED_CALL_STDERR].total, "truncated",
                              served_call_is_truncated(served));
    return json_object_update_new(result, sizes) == 0 ? json_incref(result) : NULL;
}

void served_call_free(struct served_call *served)
{
    if (!served)
        return;
    call_close(&served->call);
    close_input(served, false);
    for (size_t i = 0; i < SERVED_CALL_OUTPUTS; i++) {
        fd_close(&served->outputs[i].fd);
        buffer_clear(&served->outputs[i].kept);
    }
    json_decref(served->id);
    json_decref(served->seen_denials);
    free(served->subject);
    free(served);
}
