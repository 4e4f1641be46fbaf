/* What socket_forward.c, outside the jail, and init/socket_guard.c, inside, have in common. */
#pragma once

#include "base/process.h"
#include "jail/linux/notified_call.h"

struct socket_call {
    struct seccomp_notif notification;
    pid_t process, thread; /* as the jail numbers them */
    bool is_alone;         /* nothing else can change the caller's descriptors while it waits */
};

struct socket_denial {
    struct process who;
    char path[PATH_MAX];
};
