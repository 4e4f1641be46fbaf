/* The seccomp listeners that the file guard answers: the jail's, and one for each inner jail. */
#pragma once

#include "files/narrowed.h"
#include "jail/commands/judge.h"
#include "jail/linux/notify/socket_forward.h"

#include <poll.h>

/*
 * What the supervisor sends on HANDLE_CALL_NEWS. For an inner jail it comes with that jail's
 * channel, which gets the launch. One byte follows for each of `call_news_handles`, with its
 * descriptor.
 */
struct call_news {
    unsigned depth; /* 0 only says that the jail has got its first call */
    struct event_origin origin;
};

enum {
    CALL_NEWS_HANDLES = 5,
    OTHER_WATCHES = 2,
};
extern const int call_news_handles[CALL_NEWS_HANDLES];

struct call_source {
    int listener, root;
    struct socket_forward sockets;
    bool has_call, has_denials; /* after a wait */
    struct call_source *next;

    /* Only an inner jail has these. */
    int held_mounts;
    struct event_origin origin;
    struct narrowed *narrowed;
    struct command_judge judge; /* of its own command rules */
};

struct call_sources {
    struct call_source jail; /* the first of the list */
    size_t count;
    int news;
    int processes; /* the jail's /proc, once it has had a call */
    struct pollfd *watched;
    bool has_events; /* the last wait has not run out of time */
    bool has_ended;
};

/* `handles` is indexed by enum jail_handle. */
void call_sources_begin(struct call_sources *sources, const int *handles);

/* Also waits for `others`. Adds and drops inner jails. False once the jail has gone. */
MUST_USE bool call_sources_wait(struct call_sources *sources, struct pollfd others[OTHER_WATCHES],
                                int most_ms);

/* Says which one this thread is answering, for call_sources_find_origin; NULL for none. */
void call_sources_set_current(const struct call_sources *sources, const struct call_source *source);

void call_sources_find_origin(struct event *event);

void call_sources_clear(struct call_sources *sources);
