#include "jail/container/init/cover_watch.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/path_watch.h"
#include "base/thread.h"
#include "jail/linux/init/channel.h"
#include "jail/linux/init/covers.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>

struct cover_watch {
    const struct view *view;
    int channel;
    int mount_table;         /* signals a lost mount */
    struct path_watch names; /* signals a new file where there was none */
};

static const char *covered_path(void *context, size_t index)
{
    const struct view *view = ((struct cover_watch *)context)->view;
    const struct view_entry *entry = view->entries[index];
    char parent[PATH_MAX];
    text_format(parent, sizeof parent, "%s", entry->path);
    return covers_apply_to(entry) && path_to_parent(parent) &&
                   view_shows_host(view_at(view, parent))
               ? entry->path
               : NULL;
}

/* A hidden path is looked at again while it is absent: a file server sends no event. */
static bool check_cover(void *context, size_t index)
{
    const struct cover_watch *watch = context;
    const struct view_entry *entry = watch->view->entries[index];
    struct statx status;
    if (statx(AT_FDCWD, entry->path, AT_SYMLINK_NOFOLLOW, 0, &status) < 0)
        return entry->kind == VIEW_HIDE || errno == EACCES;
    if (status.stx_attributes & STATX_ATTR_MOUNT_ROOT)
        return false;
    kill(-1, SIGSTOP);
    struct error err;
    error_set(&err,
              "ending the jail: the %s %s was saved outside, and a container cannot cover it "
              "again",
              entry->is_protected ? "protected" : "hidden", entry->path);
    channel_send_error(watch->channel, &err);
    _exit(EXIT_REFUSED);
}

static void *watch_until_the_end(void *argument)
{
    struct cover_watch *watch = argument;
    for (int64_t due = 0;;) {
        char bytes[WATCH_EVENTS_SIZE];
        struct pollfd watched[] = {{.fd = watch->mount_table, .events = POLLPRI},
                                   {.fd = watch->names.source, .events = POLLIN}};
        poll(watched, COUNT_OF(watched), watch->names.needs_tick ? PATH_WATCH_TICK_MS : -1);
        if (watched[0].revents)
            path_watch_check_all(&watch->names);
        if (watched[1].revents)
            path_watch_handle(&watch->names, system_watch_read(watch->names.source, bytes));
        if (watch->names.needs_tick && time_monotonic_ms() >= due) {
            path_watch_tick(&watch->names);
            due = time_monotonic_ms() + PATH_WATCH_TICK_MS;
        }
    }
    return NULL;
}

bool cover_watch_start(const struct view *view, int channel, struct error *err)
{
    static struct cover_watch watch;
    watch = (struct cover_watch){
        .view = view,
        .channel = channel,
        .mount_table = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC),
        .names = {.source = system_watch_open(),
                  .count = view->count,
                  .context = &watch,
                  .path_at = covered_path,
                  .check = check_cover},
    };
    if (watch.mount_table < 0)
        return fail_errno(err, "cannot watch the protected files");
    path_watch_check_all(&watch.names);
    pthread_t thread;
    return thread_start(&thread, watch_until_the_end, &watch) ||
           fail_errno(err, "cannot watch the protected files");
}
