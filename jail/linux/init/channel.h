/* The messages between the supervisor and the jail's init, on a socket only those two hold. */
#pragma once

#include "base/error.h"

enum message_type {
    /* From init. */
    MESSAGE_FAILED,   /* `error` */
    MESSAGE_SOCKET,   /* for the proxy; `value` is its door << 16 | its port */
    MESSAGE_HANDLE,   /* for the supervisor; `value` is an enum jail_handle */
    MESSAGE_READY,    /* the workload is confined and waits */
    MESSAGE_TERMINAL, /* the terminal sent signal `value` to the jail's process group */
    MESSAGE_WANTS_TERMINAL,
    MESSAGE_STOPPED, /* signal `value` stopped the workload */
    MESSAGE_TIMED_OUT,
    MESSAGE_LIMIT_REACHED, /* an enum limit, where the supervisor has not made the cgroup */
    MESSAGE_ENDED,         /* `value` is the workload's wait status */

    /* To init. */
    MESSAGE_LAUNCH,
    MESSAGE_STOP,
    MESSAGE_EXEC,            /* with the caller's socket; `value` is the call's number */
    MESSAGE_SIGNAL_WORKLOAD, /* with signal `value` */
    MESSAGE_SIGNAL_GROUP,
};

enum jail_handle {
    /* These go on to the file guard. */
    HANDLE_ROOT,
    HANDLE_WRITES,          /* the seccomp listener */
    HANDLE_SOCKET_CALLS,    /* see socket_forward.h */
    HANDLE_HELD_MOUNTS,     /* see files/held/mount.h */
    HANDLE_LAYER_CONTEXTS,  /* see layer_contexts.h */
    HANDLE_RESTORED_COVERS, /* see restored_covers.h */
    HANDLE_CALL_NEWS,       /* the supervisor makes this one; see notify/call_sources.h */
    HANDLE_NAME_EVENTS,     /* see watch_sharing.h */
    HANDLE_NARROWED,        /* a file with a struct narrowed, of an inner jail */
    /* These stay with the supervisor. */
    HANDLE_QUERIES,      /* see queries.h */
    HANDLE_INNER_STARTS, /* see inner_init.h */
    HANDLE_DELEGATION,   /* listens on DELEGATION_SOCKET */
    HANDLE_COUNT,
};

struct message {
    enum message_type type;
    int value;
    struct error error;
};

/* `fd` is -1 for none. Failure leaves errno set. */
bool channel_send(int channel, enum message_type type, int value, int fd);
void channel_send_error(int channel, const struct error *err);

/* False once the other end has gone. With `fd` NULL, a descriptor that came is closed. */
MUST_USE bool channel_receive(int channel, struct message *message, int *fd);
