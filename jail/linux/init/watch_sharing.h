/*
 * A user has only 128 inotify instances, so init and the file guard share one. Both add watches to
 * it. Init alone reads it, since covers must come back whatever the guard is waiting for, and it
 * passes all events on. files/sweep/absent_names.c is the other end.
 *
 * Until there is an instance, a packet is one byte, with the instance if init has got one.
 */
#pragma once

#include "base/text.h"

struct watch_sharing {
    int socket;           /* -1 once the guard has hung up */
    bool has_lost_events; /* call watch_sharing_pass_on again once the socket is writable */
};

/* `instance` may be -1. */
void watch_sharing_offer(struct watch_sharing *sharing, int instance);

/* Never waits. */
void watch_sharing_pass_on(struct watch_sharing *sharing, struct span events);
