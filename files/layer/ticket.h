/* What a launch needs to mount a layer that several jails use. */
#pragma once

#include "base/fd.h"

/* Descriptors; -1 where there is none. */
struct layer_ticket {
    int turn;    /* while it is locked, no other run makes a new mount */
    int mount;   /* a copy of a running jail's mount, to be used instead of a new one */
    int context; /* of that mount's file system */
};

#define LAYER_TICKET_NONE ((struct layer_ticket){-1, -1, -1})

static inline void layer_ticket_close(struct layer_ticket *ticket)
{
    fd_close(&ticket->turn);
    fd_close(&ticket->mount);
    fd_close(&ticket->context);
}
