/*
 * A container's processes are in another session, so the user's terminal could neither signal them
 * nor keep them from reading in the background. They get a terminal of their own, and the runner
 * copies between the two, reading only while its job has the foreground.
 */
#pragma once

#include "jail/container/setup.h"

#include <poll.h>

enum {
    TERMINAL_RELAY_WATCHED = 2
};

struct terminal_relay {
    int input, output; /* the user's terminal; `input` is -1 unless it is standard input */
    int inner;         /* the master side of the container's; -1 until there is one */
    bool passes_keys;  /* one by one, in raw mode; otherwise whole lines */
    bool is_raw, inner_has_ended;
    struct termios modes; /* to go back to */
    struct buffer typed;  /* what the container has had no room for */
};

/* Says how the container's terminal must start. */
void terminal_relay_describe(struct terminal_relay *relay, struct setup_values *values);

/* Fills in what to wait for, and returns for how long, as poll takes it. */
int terminal_relay_prepare(struct terminal_relay *relay, struct pollfd *watched);
void terminal_relay_copy(struct terminal_relay *relay, const struct pollfd *watched);

/* After SIGWINCH, or SIGCONT, when the shell has had the terminal. */
void terminal_relay_refresh(struct terminal_relay *relay);

/* Shows the remaining output, and restores the terminal. */
void terminal_relay_finish(struct terminal_relay *relay);
