/*
 * The jail maps only the user's own ids, and the kernel answers a call that names another with
 * EINVAL, which no program expects. These seccomp instructions answer as a program is used to.
 */
#pragma once

#include <linux/filter.h>
#include <stddef.h>
#include <sys/types.h>

enum {
    ID_FILTER_LENGTH = 128 /* at most */
};

/* Returns how many it has written. For any other call, they run on into what follows them. */
size_t id_filter_write(struct sock_filter out[ID_FILTER_LENGTH], uid_t user, gid_t group);
