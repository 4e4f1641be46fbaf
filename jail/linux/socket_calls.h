/* What socket_forward.c, outside the jail, and init/socket_guard.c, inside, have in common. */
#pragma once

#include "base/process.h"
#include "jail/linux/notified_call.h"

struct socket_call {
    struct seccomp_notif notification;
    pid_t process, thread; /* as the init that answers numbers them */
    pid_t process_in_jail; /* as the log does */
    pid_t own_process;     /* as it numbers itself */
    bool may_be_nested;    /* it can have another root and other ids than init */
    bool is_alone;         /* nothing else can change the caller's descriptors while it waits */
};

struct socket_denial {
    struct process who;
    bool is_mount;
    char path[PATH_MAX]; /* of a socket; or the type of a file system */
};
