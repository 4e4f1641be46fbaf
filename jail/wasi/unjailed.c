#include "jail/wasi/unjailed.h"

#include "base/fd.h"
#include "base/self_exec.h"
#include "jail/linux/landlock.h"
#include "jail/wasi/unjailed_init.h"

/* The host's sockets are hidden too, but the runtime can connect to none. */
static bool needs_mount(const struct view_entry *entry, const struct view_entry *holder)
{
    struct stat status;
    if (entry->kind == VIEW_READ)
        return !entry->is_protected && holder->kind == VIEW_WRITE;
    if (entry->kind != VIEW_HIDE && entry->kind != VIEW_FILE)
        return false;
    return lstat(entry->path, &status) == 0 ? !S_ISSOCK(status.st_mode) : entry->rank == RANK_USER;
}

bool unjailed_check(const struct plan *plan, struct error *err)
{
    const struct view *view = &plan->files.view;
    if (!landlock_version())
        return fail(err, "--backend wasi needs user namespaces or Landlock, and this machine has "
                         "neither");
    for (size_t i = 0; i < view->count; i++) {
        const struct view_entry *entry = view->entries[i];
        char parent[PATH_MAX];
        text_format(parent, sizeof parent, "%s", entry->path);
        if (path_to_parent(parent) && path_is_within_any(parent, &plan->wasi.folders) &&
            needs_mount(entry, view_at(view, parent)))
            return fail(err,
                        "%s is to be %s inside a granted folder, which is not available with "
                        "--backend wasi on a machine where the native jail cannot run",
                        entry->path, entry->kind == VIEW_READ ? "read-only" : "hidden");
    }
    return true;
}

static bool start(struct launch *launch, const struct plan *plan, struct init_plan *sent,
                  struct error *err)
{
    (void)plan;
    for (int fd = 0; fd < STANDARD_STREAMS; fd++)
        stream_send_with_plan(sent->settings.streams, fd);
    sent->settings.guards_sockets = false;
    sent->settings.needs_notification = true;
    const int fds[] = {launch->channel, launch->plan_socket};
    launch->child = self_exec_spawn(UNJAILED_ENTRY_WORD, fds, COUNT_OF(fds));
    fd_close(&launch->channel);
    fd_close(&launch->plan_socket);
    return launch->child > 0 || fail_errno(err, "cannot start the jail's init process");
}

const struct launcher unjailed_launcher = {.start = start};
