/* All that init is told. It comes over a socket, so init holds nothing else of the supervisor. */
#pragma once

#include "files/narrowed.h"
#include "jail/linux/init/kept_fds.h"
#include "jail/linux/init/limits.h"
#include "jail/linux/init/program_barrier.h"
#include "jail/linux/init/streams.h"
#include "jail/ports.h"

#include <signal.h>

/* The part without pointers. */
struct init_settings {
    struct stream_plan streams[STANDARD_STREAMS];
    struct limit_plan limits;
    struct ports host_ports, named_ports;
    char held_folder[PATH_MAX]; /* on the host; empty if nothing can be held */
    int home_turn, home_mount;  /* see files/layer/ticket.h */
    uint64_t timeout_ms;
    bool is_adopted;         /* see init_adopter */
    bool needs_notification; /* no mount protects the files */
    int notification_error;  /* if set, the file guard could not read a call that it heard of */
    bool quiet, has_terminal, records_reads, is_unwatched, delegates;
    bool allows_namespaces; /* only together with the next */
    bool guards_sockets;    /* see socket_guard.h */

    /* How sandy-net was started, which is how the workload must find things. */
    bool ignores_children;
    sigset_t user_mask;
};

struct init_plan {
    struct init_settings settings;
    const char *directory;
    struct strings command, environment;
    struct view view;
    struct kept_fds kept;
    struct wasi_plan wasi;
    struct command_sets commands;
    struct command_search search;

    /* What an init adds itself, and an inner jail's inherits. */
    struct narrowed narrowed; /* has a layer in every inner jail, and in no other */
    int jail_processes;       /* the outermost /proc, whose ids the log has */
    bool shares_mounts;
    struct program_barrier programs;
};

/* With the descriptors that it names. Failure leaves errno set. */
MUST_USE bool init_plan_send(int socket, struct init_plan *plan);

/* Fills a zeroed plan, which lasts as long as the process. Failure leaves errno set. */
MUST_USE bool init_plan_receive(int socket, struct init_plan *plan);
