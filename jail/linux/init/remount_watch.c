#include "jail/linux/init/remount_watch.h"

#include "base/exit_status.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/thread.h"
#include "jail/linux/init/channel.h"
#include "jail/linux/init/covers.h"
#include "jail/linux/init/layer_contexts.h"
#include "jail/linux/init/mount_api.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Closing a watch takes the kernel milliseconds, which a short run should not pay. */
    FIRST_TICK_MS = 25,
    TICK_MS = 500,
};

struct remount_watch {
    const struct view *view;
    struct held_mounts held;
    int layer_contexts, channel, sources;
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
    AUTO_CLOSE int mount = covers_make(watch->sources, watch->view, index, target);
    /* The host may have replaced it once more, and then the next event is on its way. */
    return mount_attach(mount, target) || errno == ENOENT;
}

/* Checks every cover, or only those whose path ends in `name`. */
static void restore_covers(void *context, const char *name)
{
    const struct remount_watch *watch = context;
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
    watch->names = system_watch_open();
    for (size_t i = 0; watch->names >= 0 && i < watch->view->count; i++) {
        char parent[PATH_MAX];
        if (covers_apply_to(watch->view->entries[i]) &&
            text_format(parent, sizeof parent, "%s", watch->view->entries[i]->path) &&
            path_to_parent(parent))
            system_watch_add(watch->names, parent);
    }
}

static void *restore_until_the_end(void *argument)
{
    struct remount_watch *watch = argument;
    for (int64_t tick = time_monotonic_ms() + FIRST_TICK_MS;;) {
        struct pollfd watched[] = {{.fd = watch->mount_table, .events = POLLPRI},
                                   {.fd = watch->names, .events = POLLIN},
                                   {.fd = watch->held.socket, .events = POLLIN},
                                   {.fd = watch->layer_contexts, .events = POLLIN}};
        int64_t left = tick - time_monotonic_ms();
        poll(watched, COUNT_OF(watched), (int)LARGER(left, 0));
        bool is_due = time_monotonic_ms() >= tick;
        if (is_due && watch->names < 0)
            watch_folders(watch);
        if (is_due || watched[0].revents)
            restore_covers(watch, NULL);
        if (watched[1].revents)
            system_watch_read(watch->names, restore_covers, watch);
        if (watched[2].revents)
            held_mounts_answer(&watch->held);
        if (watched[3].revents)
            layer_contexts_answer(&watch->layer_contexts);
        if (is_due)
            tick = time_monotonic_ms() + TICK_MS;
    }
    return NULL;
}

bool remount_watch_start(const struct view *view, struct held_mounts held, int layer_contexts,
                         int channel, struct error *err)
{
    static struct remount_watch watch;
    watch = (struct remount_watch){view,
                                   held,
                                   layer_contexts,
                                   channel,
                                   mount_open(AT_FDCWD, COVERS_SOURCES),
                                   open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC),
                                   -1};
    pthread_t thread;
    return (watch.sources >= 0 && watch.mount_table >= 0 &&
            thread_start(&thread, restore_until_the_end, &watch)) ||
           fail_errno(err, "cannot watch the protected files");
}
