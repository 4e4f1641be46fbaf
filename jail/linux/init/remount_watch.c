#include "jail/linux/init/remount_watch.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/path_watch.h"
#include "base/thread.h"
#include "jail/linux/init/channel.h"
#include "jail/linux/init/covers.h"
#include "jail/linux/init/layer_contexts.h"
#include "jail/linux/init/mount_api.h"
#include "jail/linux/init/watch_sharing.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MANY_COVERS = 500
};

struct remount_watch {
    const struct view *view;
    struct held_mounts held;
    struct remount_sockets sockets;
    int sources;
    int mount_table;         /* signals a lost mount */
    struct path_watch names; /* signals a new file where the old one was moved away first */
    struct watch_sharing sharing;
    bool has_started, has_lost_report;
    int64_t table_is_ignored_until;
};

static int signal_orders[2] = {-1, -1}; /* a pipe, if the thread runs */

static enum cover cover_if_bare(const struct remount_watch *watch, size_t index)
{
    AUTO_CLOSE int target = mount_open(AT_FDCWD, watch->view->entries[index]->path);
    if (target < 0)
        return errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == EACCES
                   ? COVER_NOT_NEEDED
                   : COVER_FAILED;
    if (watch->sockets.cover)
        return watch->sockets.cover(watch->sources, watch->view, index, target);
    struct statx status;
    if (statx(target, "", AT_EMPTY_PATH, 0, &status) < 0)
        return COVER_FAILED;
    if (status.stx_attributes & STATX_ATTR_MOUNT_ROOT)
        return COVER_IN_PLACE;
    AUTO_CLOSE int mount = covers_make(watch->sources, watch->view, index, target);
    /* The host may have replaced it once more, and then the next event is on its way. */
    return mount_attach(mount, target) ? COVER_RESTORED
           : errno == ENOENT           ? COVER_NOT_NEEDED
                                       : COVER_FAILED;
}

static const char *covered_path(void *context, size_t index)
{
    const struct view_entry *entry = ((struct remount_watch *)context)->view->entries[index];
    return covers_apply_to(entry) ? entry->path : NULL;
}

/* It never waits for the file guard, since other covers may have to come back. */
static void report_restored(struct remount_watch *watch, const char *path)
{
    if (watch->sockets.restored_covers < 0 ||
        send(watch->sockets.restored_covers, path, strlen(path), MSG_DONTWAIT | MSG_NOSIGNAL) >=
            0 ||
        watch->has_lost_report)
        return;
    struct error err;
    error_set(&err, "warning: more files were saved outside the jail than the log can name, and "
                    "with --allow-namespaces a hostile command can now reach them");
    channel_send_error(watch->sockets.channel, &err);
    watch->has_lost_report = true;
}

/*
 * A secret can also appear below an overlay or on a file server, which no event tells of. So a
 * hidden path is looked at again for as long as it is absent.
 */
static bool restore_cover(void *context, size_t index)
{
    struct remount_watch *watch = context;
    const struct view_entry *entry = watch->view->entries[index];
    if (!covers_apply_to(entry))
        return false; /* it has been released since the watch began */
    enum cover cover = cover_if_bare(watch, index);
    if (cover == COVER_RESTORED)
        report_restored(watch, entry->path);
    if (cover != COVER_FAILED)
        return cover == COVER_NOT_NEEDED && (entry->kind == VIEW_HIDE || errno == EACCES);
    struct error err;
    error_set_errno(&err, "ending the jail: %s was replaced and cannot be covered again",
                    entry->path);
    channel_send_error(watch->sockets.channel, &err);
    _exit(EXIT_REFUSED);
}

/*
 * Each mount of a held copy changes the table too, and with thousands of covers a pass after each
 * would hold up the launch. So a slow pass is followed by a pause, in which events still work.
 */
static void restore_all(struct remount_watch *watch)
{
    int64_t began = time_monotonic_ms();
    if (watch->has_started)
        path_watch_check_all(&watch->names);
    for (size_t i = 0; !watch->has_started && i < watch->view->count; i++)
        if (covered_path(watch, i))
            restore_cover(watch, i);
    int64_t now = time_monotonic_ms();
    if (watch->view->count > MANY_COVERS && watch->has_started)
        watch->table_is_ignored_until = now + SMALLER(10 * (now - began), PATH_WATCH_TICK_MS);
}

/* Where no instance can be had, the mount table and the tick remain, and each tick tries again. */
static void tick(struct remount_watch *watch)
{
    struct path_watch *names = &watch->names;
    bool has_new_source = names->source < 0 && (names->source = system_watch_open()) >= 0;
    if (has_new_source || !watch->has_started) {
        watch->has_started = true;
        watch_sharing_offer(&watch->sharing, names->source);
        path_watch_check_all(names);
    } else {
        path_watch_tick(names);
    }
}

static void read_names(struct remount_watch *watch)
{
    char bytes[WATCH_EVENTS_SIZE];
    struct span events = system_watch_read(watch->names.source, bytes);
    watch_sharing_pass_on(&watch->sharing, events);
    path_watch_handle(&watch->names, events);
}

void remount_watch_signal_all(int number)
{
    if (!fd_write_all(signal_orders[1], &number, sizeof number) || number == SIGKILL)
        kill(-1, number);
}

static void signal_all(struct remount_watch *watch)
{
    int number;
    if (!fd_read_exactly(signal_orders[0], &number, sizeof number))
        return;
    if (number == SIGKILL)
        fd_close(&watch->sockets.inner_starts);
    kill(-1, number);
}

/* `watched` is in the order of the next function's list. */
static void handle_events(struct remount_watch *watch, const struct pollfd *watched)
{
    if (watched[0].revents)
        restore_all(watch);
    if (watched[1].revents)
        read_names(watch);
    if (watched[2].revents)
        held_mounts_answer(&watch->held, watch->view);
    if (watched[3].revents)
        watch_sharing_pass_on(&watch->sharing, span_of(""));
    if (watched[4].revents)
        layer_contexts_answer(&watch->sockets.layer_contexts);
    if (watched[5].revents)
        watch->sockets.start_inner(watch->sockets.start_context, &watch->sockets.inner_starts,
                                   &watch->held);
    if (watched[6].revents)
        signal_all(watch);
}

static void *restore_until_the_end(void *argument)
{
    struct remount_watch *watch = argument;
    for (int64_t due = time_monotonic_ms() + PATH_WATCH_START_MS;;) {
        int64_t pause = watch->table_is_ignored_until - time_monotonic_ms();
        bool must_catch_up = watch->sharing.has_lost_events;
        struct pollfd watched[] = {
            {.fd = pause > 0 ? -1 : watch->mount_table, .events = POLLPRI},
            {.fd = watch->names.source, .events = POLLIN},
            {.fd = watch->held.socket, .events = POLLIN},
            {.fd = must_catch_up ? watch->sharing.socket : -1, .events = POLLOUT},
            {.fd = watch->sockets.layer_contexts, .events = POLLIN},
            {.fd = watch->sockets.inner_starts, .events = POLLIN},
            {.fd = signal_orders[0], .events = POLLIN}};
        bool ticks = watch->view->count && (watch->names.needs_tick || watch->names.source < 0);
        int64_t left = due - time_monotonic_ms();
        int64_t wait_ms = ticks ? LARGER(left, 0) : -1;
        if (pause > 0 && (!ticks || pause < wait_ms))
            wait_ms = pause;
        poll(watched, COUNT_OF(watched), (int)wait_ms);
        if (ticks && time_monotonic_ms() >= due) {
            tick(watch);
            due = time_monotonic_ms() + PATH_WATCH_TICK_MS;
        }
        handle_events(watch, watched);
    }
    return NULL;
}

bool remount_watch_start(const struct view *view, struct held_mounts held,
                         struct remount_sockets sockets, struct error *err)
{
    static struct remount_watch watch;
    watch = (struct remount_watch){
        .view = view,
        .held = held,
        .sockets = sockets,
        .sources = mount_open(AT_FDCWD, COVERS_SOURCES),
        .mount_table = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC),
        .names = {.source = -1,
                  .count = view->count,
                  .context = &watch,
                  .path_at = covered_path,
                  .check = restore_cover},
        .sharing.socket = sockets.name_events,
    };
    pthread_t thread;
    return (watch.sources >= 0 && watch.mount_table >= 0 && system_pipe(signal_orders) &&
            thread_start(&thread, restore_until_the_end, &watch)) ||
           fail_errno(err, "cannot watch the protected files");
}
