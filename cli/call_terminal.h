/* Joins this process's streams to the terminal of a call. */
#pragma once

#include "base/buffer.h"

#include <poll.h>
#include <termios.h>

/* A zeroed one has not begun. */
struct call_terminal {
    bool has_begun, is_raw, has_input, has_output;
    bool has_lost_reader; /* of this process's output */
    int master;
    struct termios user_modes;
    struct buffer typed; /* not yet taken by the master */
};

enum {
    CALL_TERMINAL_WATCHES = 2
};

/* Of the user's terminal, or the usual size if there is none. */
void call_terminal_measure(uint16_t *rows, uint16_t *columns);

/* Borrows `master`. Keys such as Ctrl-C and Ctrl-Z now go there as they are. */
void call_terminal_begin(struct call_terminal *terminal, int master);

void call_terminal_resize(const struct call_terminal *terminal);

/* Before and after poll. */
void call_terminal_watch(const struct call_terminal *terminal, struct pollfd *watched);
void call_terminal_relay(struct call_terminal *terminal, const struct pollfd *watched);

/* Delivers the last output, and restores the user's terminal. */
void call_terminal_end(struct call_terminal *terminal);
