/*
 * Each run holds the layer's `lock` shared, which keeps out `discard` and version 0.2.0. A launch
 * also holds `turn` until its init has set its mark: exclusively to mount, and shared to join.
 */
#include "files/layer/home_layer.h"

#include "files/layer/merge.h"
#include "files/layer/outdated.h"
#include "files/layer/removable.h"

#include <errno.h>
#include <sys/file.h>

enum {
    TURN_PATIENCE_MS = 10000,
    TURN_POLL_US = 500,
    EXIT_PATIENCE_MS = 1000,
};

enum outcome {
    TAKEN,
    TRY_AGAIN,
    UNAVAILABLE, /* another layer may do */
    FAILED,
};

struct taking {
    const struct layer *layer;
    struct layer_ticket *ticket;
    const struct file_inputs *inputs;
    int marks;
    int64_t began_ms;
};

static enum outcome lock_failure(const struct taking *taking, struct error *err)
{
    if (errno == EWOULDBLOCK)
        return TRY_AGAIN;
    error_set_errno(err, "cannot lock %s", taking->layer->path);
    return FAILED;
}

static enum outcome join(const struct taking *taking, struct layer_mark mark, struct error *err)
{
    struct layer_mark now;
    if (taking->inputs->backend.join_layer(mark, taking->inputs->project->home, taking->ticket,
                                           err))
        return TAKEN;
    bool has_ended =
        err->code == ESRCH || !layer_mark_find(taking->marks, &now) || now.holder != mark.holder;
    /* A process that is exiting refuses to be entered a moment before it drops its mark. */
    bool may_be_ending =
        err->code == EPERM && time_monotonic_ms() < taking->began_ms + EXIT_PATIENCE_MS;
    return has_ended || may_be_ending ? TRY_AGAIN : UNAVAILABLE;
}

static enum outcome try_turn(const struct taking *taking, struct error *err)
{
    struct layer_mark mark;
    if (flock(taking->ticket->turn, LOCK_SH | LOCK_NB) < 0)
        return lock_failure(taking, err);
    if (layer_mark_find(taking->marks, &mark))
        return join(taking, mark, err);
    if (errno != ESRCH || flock(taking->ticket->turn, LOCK_EX | LOCK_NB) < 0)
        return lock_failure(taking, err);
    if (layer_mark_find(taking->marks, &mark))
        return TRY_AGAIN;
    return errno == ESRCH ? TAKEN : lock_failure(taking, err);
}

/* Not for ever: the user may have suspended the other launch. */
static enum outcome await_turn(const struct taking *taking, struct error *err)
{
    while (time_monotonic_ms() < taking->began_ms + TURN_PATIENCE_MS) {
        enum outcome outcome = try_turn(taking, err);
        if (outcome != TRY_AGAIN)
            return outcome;
        flock(taking->ticket->turn, LOCK_UN);
        usleep(TURN_POLL_US);
    }
    error_set(err, "another launch has kept it locked for %d seconds", TURN_PATIENCE_MS / 1000);
    return UNAVAILABLE;
}

static enum outcome take(struct layer *layer, unsigned number, struct layer_ticket *ticket,
                         const struct file_inputs *inputs, struct error *err)
{
    char name[PATH_MAX];
    text_format(name, sizeof name, "home/%u", number);
    if (!layer_take(layer, project_home_layers(inputs->project), name, LOCK_SH, err)) {
        if (err->code != EWOULDBLOCK)
            return FAILED;
        error_set(err, "`discard`, or a jail of version 0.2.0, is using it");
        return UNAVAILABLE;
    }
    if (!inputs->backend.can_overlay)
        return TAKEN;
    AUTO_CLOSE int marks = layer_mark_open(layer->path);
    struct taking taking = {layer, ticket, inputs, marks, time_monotonic_ms()};
    if (marks < 0 || !path_join(name, layer->path, "turn") ||
        (ticket->turn = open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0600)) < 0)
        return lock_failure(&taking, err);
    return await_turn(&taking, err);
}

static bool prepare(const struct layer *layer, bool is_usual, bool is_mounted,
                    const struct file_inputs *inputs, struct error *err)
{
    const char *home = inputs->project->home;
    bool can_overlay = inputs->backend.can_overlay;
    if (can_overlay && !is_mounted && !layer_prepare(layer, home, err))
        return false;
    if (is_usual && !is_mounted)
        layer_merge_homes(layer, inputs->project);
    if (can_overlay)
        layer_outdated_settle(layer, home, is_mounted, config_flag(inputs->config, OPTION_QUIET));
    return true;
}

bool home_layer_take(struct layer *layer, struct layer_ticket *ticket,
                     const struct file_inputs *inputs, struct error *err)
{
    for (unsigned number = 0; number < LAYER_MOST_HOMES; number++) {
        enum outcome outcome = take(layer, number, ticket, inputs, err);
        if (outcome != UNAVAILABLE)
            return outcome == TAKEN && prepare(layer, number == 0, ticket->mount >= 0, inputs, err);
        if (number == 0)
            notice("this jail cannot share the project's home layer: %s\n"
                   "  It gets another one, which a later run merges into that.",
                   err->text);
        layer_ticket_close(ticket);
        layer_release(layer);
    }
    return false;
}

static bool is_mounted(int marks)
{
    return layer_mark_find(marks, &(struct layer_mark){0});
}

/* The note comes before the second look, so the last jail sees it, or this one is the last. */
void home_layer_make_removable(const struct layer *layer, bool has_written)
{
    char note[PATH_MAX];
    if (!layer->path[0] || !path_join(note, layer->path, "written") ||
        (!has_written && access(note, F_OK) < 0))
        return;
    AUTO_CLOSE int marks = layer_mark_open(layer->path);
    if (is_mounted(marks) && (file_create(AT_FDCWD, note, 0600, span_of("")) || errno == EEXIST) &&
        is_mounted(marks))
        return;
    unlink(note);
    removable_make(AT_FDCWD, layer->path);
}
