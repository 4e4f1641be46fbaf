#include "jail/container/terminal_relay.h"

#include "base/fd.h"

#include <errno.h>

enum {
    PIECE = 4096,
    MOST_LAST_PIECES = 64, /* more than a terminal holds */
    BACKGROUND_MS = 200,   /* `fg` sends no signal to a job that is running */
};

/* A terminal that does not control this process has no foreground to wait for. */
static bool is_in_foreground(const struct terminal_relay *relay)
{
    pid_t foreground = tcgetpgrp(relay->input);
    return foreground < 0 || foreground == getpgrp();
}

void terminal_relay_describe(struct terminal_relay *relay, struct setup_values *values)
{
    relay->passes_keys = values->is_terminal[STDIN_FILENO] && values->is_terminal[STDOUT_FILENO];
    tcgetattr(relay->output, &values->modes);
    ioctl(relay->output, TIOCGWINSZ, &values->size);
    if (relay->passes_keys)
        return;
    /* The user's terminal does this already. */
    values->modes.c_lflag &= ~(tcflag_t)(ECHO | ECHONL | ISIG);
    values->modes.c_oflag &= ~(tcflag_t)OPOST;
}

static void make_raw(struct terminal_relay *relay)
{
    if (!relay->is_raw && tcgetattr(relay->input, &relay->modes) < 0)
        return;
    struct termios raw = relay->modes;
    cfmakeraw(&raw);
    relay->is_raw = tcsetattr(relay->input, TCSANOW, &raw) == 0;
}

int terminal_relay_prepare(struct terminal_relay *relay, struct pollfd *watched)
{
    bool is_open = relay->inner >= 0 && !relay->inner_has_ended;
    bool has_input = is_open && relay->input >= 0;
    bool may_read = has_input && is_in_foreground(relay);
    bool is_full = buffer_length(&relay->typed);
    if (may_read && relay->passes_keys && !relay->is_raw)
        make_raw(relay);
    watched[0] =
        (struct pollfd){is_open ? relay->inner : -1, .events = is_full ? POLLIN | POLLOUT : POLLIN};
    watched[1] = (struct pollfd){may_read && !is_full ? relay->input : -1, .events = POLLIN};
    return has_input && !may_read ? BACKGROUND_MS : -1;
}

/* What a terminal that has hung up cannot show is dropped, so that the command can end. */
static bool show_output(struct terminal_relay *relay)
{
    char bytes[PIECE];
    ssize_t length = read(relay->inner, bytes, sizeof bytes);
    if (length > 0)
        (void)!fd_write_all(relay->output, bytes, (size_t)length);
    else
        relay->inner_has_ended = length == 0 || errno != EAGAIN;
    return length > 0;
}

static void read_input(struct terminal_relay *relay, bool has_hung_up)
{
    char bytes[PIECE];
    struct termios inner;
    ssize_t length = is_in_foreground(relay) ? read(relay->input, bytes, sizeof bytes) : -1;
    if (length > 0)
        buffer_add(&relay->typed, bytes, (size_t)length);
    else if ((length == 0 || has_hung_up) && tcgetattr(relay->inner, &inner) == 0)
        buffer_add_u8(&relay->typed, inner.c_cc[VEOF]);
    if (length <= 0 && has_hung_up)
        relay->input = -1;
}

void terminal_relay_copy(struct terminal_relay *relay, const struct pollfd *watched)
{
    if (watched[0].revents & ~POLLOUT)
        show_output(relay);
    if (watched[1].revents)
        read_input(relay, watched[1].revents != POLLIN);
    struct span typed = buffer_span(&relay->typed);
    ssize_t written = typed.length ? write(relay->inner, typed.data, typed.length) : 0;
    if (written > 0)
        buffer_consume(&relay->typed, (size_t)written);
}

void terminal_relay_refresh(struct terminal_relay *relay)
{
    struct winsize size;
    if (relay->inner >= 0 && ioctl(relay->output, TIOCGWINSZ, &size) == 0)
        ioctl(relay->inner, TIOCSWINSZ, &size);
    if (relay->is_raw && is_in_foreground(relay))
        make_raw(relay);
}

void terminal_relay_finish(struct terminal_relay *relay)
{
    for (int i = 0; relay->inner >= 0 && i < MOST_LAST_PIECES && show_output(relay); i++)
        continue;
    if (relay->is_raw && is_in_foreground(relay))
        tcsetattr(relay->input, TCSANOW, &relay->modes);
    buffer_clear(&relay->typed);
}
