/*
 * Where a running jail cannot be entered, the workload of `serve` starts the commands. Each gets a
 * process that waits for it, and that takes signals and sends the reports of jail/call_protocol.h.
 */
#pragma once

#include "base/codec.h"
#include "jail/call_protocol.h"

#include <signal.h>

/* An order is these descriptors, each sent with its index as one byte. One byte is the answer. */
enum {
    STARTER_ORDER_FILE = CALL_STREAMS, /* after the streams, which a terminal does without */
    STARTER_CALLER,                    /* a stream socket */
    STARTER_DESCRIPTORS,
};

/* What that file holds. */
struct starter_order {
    struct strings command, set, unset;
    const char *directory; /* or NULL */
    uint64_t timeout_ms;
    bool has_terminal;
    uint16_t rows, columns;
};

void call_starter_transfer(struct codec *codec, struct starter_order *order);

struct starter {
    sigset_t user_mask;                                          /* for the commands */
    int (*try_command)(char *const *command, struct error *err); /* as in jail/command.h */
};

/* Takes orders on standard input until that ends. */
void call_starter_run(const struct starter *starter);
