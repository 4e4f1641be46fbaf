#include "cli/call_terminal.h"

#include "base/fd.h"

#include <errno.h>
#include <sys/ioctl.h>

enum {
    PIECE = 4096,
    MOST_LAST_PIECES = 256, /* more than a terminal holds; a daemon could go on for ever */
};

void call_terminal_measure(uint16_t *rows, uint16_t *columns)
{
    struct winsize size = {0};
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO && !size.ws_col; fd++)
        ioctl(fd, TIOCGWINSZ, &size);
    *rows = size.ws_row ? size.ws_row : 24;
    *columns = size.ws_col ? size.ws_col : 80;
}

void call_terminal_begin(struct call_terminal *terminal, int master)
{
    *terminal =
        (struct call_terminal){true, .has_input = true, .has_output = true, .master = master};
    fcntl(master, F_SETFL, O_NONBLOCK);
    if (tcgetattr(STDIN_FILENO, &terminal->user_modes) < 0)
        return;
    struct termios raw = terminal->user_modes;
    cfmakeraw(&raw);
    terminal->is_raw = tcsetattr(STDIN_FILENO, TCSADRAIN, &raw) == 0;
}

void call_terminal_resize(const struct call_terminal *terminal)
{
    struct winsize size = {0};
    call_terminal_measure(&size.ws_row, &size.ws_col);
    if (terminal->has_begun)
        ioctl(terminal->master, TIOCSWINSZ, &size);
}

void call_terminal_watch(const struct call_terminal *terminal, struct pollfd *watched)
{
    bool has_typed = buffer_length(&terminal->typed);
    watched[0] = (struct pollfd){.fd = terminal->has_input && !has_typed ? STDIN_FILENO : -1,
                                 .events = POLLIN};
    watched[1] = (struct pollfd){.fd = terminal->has_output ? terminal->master : -1,
                                 .events = (short)(POLLIN | (has_typed ? POLLOUT : 0))};
}

/* The end of the input becomes Ctrl-D: twice, since the first may only end an unfinished line. */
static void take_input(struct call_terminal *terminal)
{
    char piece[PIECE];
    ssize_t length = read(STDIN_FILENO, piece, sizeof piece);
    if (length > 0)
        buffer_add(&terminal->typed, piece, (size_t)length);
    terminal->has_input = length > 0 || (length < 0 && (errno == EINTR || errno == EAGAIN));
    if (!terminal->has_input)
        buffer_add_text(&terminal->typed, "\4\4");
}

/* False if there was none. What nobody reads any more is dropped. */
static bool pass_output(struct call_terminal *terminal)
{
    char piece[PIECE];
    ssize_t length = read(terminal->master, piece, sizeof piece);
    terminal->has_output = length > 0 || (length < 0 && (errno == EINTR || errno == EAGAIN));
    if (length > 0 && !fd_write_all(STDOUT_FILENO, piece, (size_t)length) && errno == EPIPE)
        terminal->has_lost_reader = true;
    return length > 0;
}

void call_terminal_relay(struct call_terminal *terminal, const struct pollfd *watched)
{
    if (watched[0].revents)
        take_input(terminal);
    struct span typed = buffer_span(&terminal->typed);
    ssize_t length = typed.length ? write(terminal->master, typed.data, typed.length) : 0;
    buffer_consume(&terminal->typed, (size_t)LARGER(length, 0));
    if (watched[1].revents & ~POLLOUT)
        pass_output(terminal);
}

void call_terminal_end(struct call_terminal *terminal)
{
    for (int i = 0; terminal->has_output && i < MOST_LAST_PIECES && pass_output(terminal); i++)
        continue;
    if (terminal->is_raw)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &terminal->user_modes);
    buffer_clear(&terminal->typed);
}
