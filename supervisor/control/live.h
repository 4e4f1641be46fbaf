/*
 * Changes to the policy of a running jail. Each builds a whole new policy from all the sources,
 * and swaps it in only if all is valid.
 */
#pragma once

#include "conf/sources.h"
#include "proxy/io/watch.h"
#include "supervisor/service.h"

/* A zeroed one has not begun. */
struct live {
    struct service *service;
    struct sources sources;
    struct config stored;  /* the sources as last read */
    struct config added;   /* by commands since the launch */
    struct config current; /* both, expanded */
    bool has_changed;      /* until then, `current` is empty */
    struct buffer replacement;

    struct strings files;
    uint64_t files_stamp;
    struct timer files_tick;
    struct waker on_tick; /* unless zero; shares that timer, to keep an idle jail asleep */

    int control_fd;
    struct watch *control_watch;
    struct buffer control_line;
};

MUST_USE bool live_begin(struct live *live, struct service *service, const struct sources *sources,
                         struct error *err);

/* With groups expanded, and the live changes so far. */
const struct config *live_config(const struct live *live);

/* Adds values of one option for the rest of the run. No file is read. */
MUST_USE bool live_add(struct live *live, enum option_id id, const char *value, const char *source,
                       struct error *err);

/* Reads the files again, and takes `parent` as the parent proxy unless it is NULL. */
MUST_USE bool live_reload(struct live *live, const char *parent, struct buffer *remarks,
                          struct error *err);

/* The same, for SIGUSR1: tells the user itself how it went. `owner` is the struct live. */
void live_reload_and_report(void *owner);

/* Takes the files as they are now for known, after a change of sandy-net's own. */
void live_note_files(struct live *live);

/* Call live_end before the loop ends. */
void live_end(struct live *live);
void live_clear(struct live *live);
