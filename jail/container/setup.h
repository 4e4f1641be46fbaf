/*
 * What the three processes of a container's launch tell each other. The supervisor gives the
 * runner its orders, and the runner passes the setup on to init, which connects to it from inside.
 */
#pragma once

#include "base/codec.h"
#include "jail/linux/init/streams.h"
#include "jail/plan.h"

#include <sys/ioctl.h>
#include <termios.h>

/* Where the container finds init's program and the runner's socket. */
#define CONTAINER_ENTRY_FOLDER "/run/sandy-net"
#define CONTAINER_INIT_NAME "init"
#define CONTAINER_SOCKET_NAME "socket"

/* Init's argument, behind JAIL_ENTRY_WORD. */
#define CONTAINER_INIT_WORD "container"

enum {
    CONTAINER_THREADS_OF_INIT = 3 /* which the engine's limit on processes counts too */
};

/* A bind mount, and the file that the supervisor found at its source. */
struct container_mount {
    char *source, *target;
    struct mount_facts {
        dev_t device;
        ino_t inode;
        bool is_read_only;
        bool is_in_image; /* the image decides where `target` leads */
    } facts;
};

/* A zeroed one is empty. */
struct container_setup {
    struct container_mount *mounts; /* folders before their content */
    size_t mount_count;
    struct setup_values {
        struct limits limits;
        mode_t umask;
        bool is_terminal[STANDARD_STREAMS];

        /* The runner fills these in. */
        struct termios modes;
        struct winsize size;
        int unreadable; /* the errno with which the file guard will fail to read a call, or 0 */
    } values;
};

struct container_orders {
    const char *engine;  /* its client's path */
    const char *backend; /* as the user named it */
    const char *image;
    const char *folder; /* see run_folder.h */
    const char *host_name;
    struct strings environment; /* for the client */
    struct container_setup setup;
};

static inline bool setup_has_terminal(const struct setup_values *values)
{
    return values->is_terminal[0] || values->is_terminal[1] || values->is_terminal[2];
}

MUST_USE bool setup_add_mount(struct container_setup *setup, const char *source, const char *target,
                              struct mount_facts facts);

void setup_transfer(struct codec *codec, struct container_setup *setup);
void orders_transfer(struct codec *codec, struct container_orders *orders);

void setup_clear(struct container_setup *setup);
