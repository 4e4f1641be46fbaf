#include "jail/linux/init/remount_watch.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/thread.h"
#include "jail/linux/channel.h"
#include "jail/linux/init/covers.h"
#include "jail/linux/init/mount_api.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdalign.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Closing a watch takes the kernel milliseconds, which a short run should not pay. */
    FIRST_TICK_MS = 25,
    TICK_MS = 500,
};

struct remount_watch {
    const struct view *view;
    int channel, stock;
    int mount_table; /* signals a lost mount */
    int names;       /* inotify: signals a new file where the old one was moved away first */
};

static bool cover_if_bare(const struct remount_watch *watch, size_t index)
{
    AUTO_CLOSE int target = mount_open(AT_FDCWD, watch->view->entries[index]->path);
    if (target < 0)
        return errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == EACCES;
    struct statx status;
    if (statx(target, "", AT_EMPTY_PATH, 0, &status) < 0)
        return false;
    if (status.stx_attributes & STATX_ATTR_MOUNT_ROOT)
        return true;
    AUTO_CLOSE int mount = covers_make(watch->stock, watch->view, index, target);
    /* The host may have replaced it once more, and then the next event is on its way. */
    return mount_attach(mount, target) || errno == ENOENT;
}

/* Checks every cover, or only those whose path ends in `name`. */
static void restore_covers(const struct remount_watch *watch, const char *name)
{
    for (size_t i = 0; i < watch->view->count; i++) {
        const struct view_entry *entry = watch->view->entries[i];
        if (!covers_apply_to(entry) || (name && strcmp(path_basename(entry->path), name) != 0) ||
            cover_if_bare(watch, i))
            continue;
        struct error err;
        error_set_errno(&err, "ending the jail: %s was replaced and cannot be covered again",
                        entry->path);
        channel_send_error(watch->channel, &err);
        _exit(EXIT_REFUSED);
    }
}

/* Where a watch cannot be had, the mount table and the tick remain. */
static void watch_folders(struct remount_watch *watch)
{
    watch->names = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    for (size_t i = 0; watch->names >= 0 && i < watch->view->count; i++) {
        char parent[PATH_MAX];
        if (covers_apply_to(watch->view->entries[i]) &&
            text_format(parent, sizeof parent, "%s", watch->view->entries[i]->path) &&
            path_to_parent(parent))
            inotify_add_watch(watch->names, parent, IN_CREATE | IN_MOVED_TO | IN_DONT_FOLLOW);
    }
}

static void read_names(const struct remount_watch *watch)
{
    alignas(struct inotify_event) char events[4096];
    ssize_t length = read(watch->names, events, sizeof events);
    for (ssize_t at = 0; at < length;) {
        const struct inotify_event *event = (const void *)(events + at);
        restore_covers(watch, event->len ? event->name : NULL);
        at += (ssize_t)(sizeof *event + event->len);
    }
}

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void *restore_until_the_end(void *argument)
{
    struct remount_watch *watch = argument;
    for (int64_t tick = now_ms() + FIRST_TICK_MS;;) {
        struct pollfd watched[] = {{.fd = watch->mount_table, .events = POLLPRI},
                                   {.fd = watch->names, .events = POLLIN}};
        int64_t left = tick - now_ms();
        poll(watched, COUNT_OF(watched), (int)LARGER(left, 0));
        bool is_due = now_ms() >= tick;
        if (is_due && watch->names < 0)
            watch_folders(watch);
        if (is_due || watched[0].revents)
            restore_covers(watch, NULL);
        if (watched[1].revents)
            read_names(watch);
        if (is_due)
            tick = now_ms() + TICK_MS;
    }
    return NULL;
}

bool remount_watch_start(const struct view *view, int channel, struct error *err)
{
    static struct remount_watch watch;
    watch = (struct remount_watch){view, channel, mount_open(AT_FDCWD, COVERS_STOCK),
                                   open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC), -1};
    pthread_t thread;
    return (watch.stock >= 0 && watch.mount_table >= 0 &&
            thread_start(&thread, restore_until_the_end, &watch)) ||
           fail_errno(err, "cannot watch the protected files");
}
