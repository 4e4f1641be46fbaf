#include "files/sweep/absent_names.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/folder.h"
#include "base/path_watch.h"
#include "conf/project_trust.h"
#include "files/git/checkout_removal.h"
#include "files/held/host.h"

#include <errno.h>
#include <fnmatch.h>
#include <poll.h>
#include <string.h>

static const char why[] = "that name is protected and appeared during the run";

/* Between the making of a .sandy and its approval, it would look like the workload's. */
static pthread_mutex_t own_settings_lock = PTHREAD_MUTEX_INITIALIZER;

bool absent_names_add_own_rules(const struct project *project, struct span lines, struct error *err)
{
    pthread_mutex_lock(&own_settings_lock);
    bool added = project_settings_append(project, lines, err);
    pthread_mutex_unlock(&own_settings_lock);
    return added;
}

/* Only sandy-net itself, for `ask` or `init`, makes a .sandy that is approved as it is. */
static bool is_own_settings(const struct project *project, const char *path)
{
    if (strcmp(path_relative_to(path, project->workspace), ".sandy") != 0 ||
        checked_lstat(path, &(struct stat){0}) < 0)
        return false;
    struct project_settings settings;
    pthread_mutex_lock(&own_settings_lock);
    bool approved =
        project_settings_load(&settings, project, project->workspace, &(struct error){0}) &&
        settings.is_approved;
    pthread_mutex_unlock(&own_settings_lock);
    project_settings_clear(&settings);
    return approved;
}

static enum author find_author(const struct absent_names *absent_names, int dir, const char *path)
{
    char folder[PATH_MAX];
    struct authorship *authorship = absent_names->sweep->authorship;
    text_format(folder, sizeof folder, "%s", path);
    if (authorship->refuses_absent_names && path_to_parent(folder) &&
        strings_contain(&absent_names->trees->now, folder))
        return AUTHOR_USER;
    return sweep_is_moved_in(absent_names->sweep, path)
               ? AUTHOR_JAIL
               : authorship_judge(authorship, dir, path_basename(path));
}

/* The user goes on working in what is theirs, so each file is judged once. */
static void remove_unless_users(struct absent_names *absent_names, int dir, const char *path)
{
    char at_launch[PATH_MAX];
    struct stat status;
    open_trees_path_at_launch(absent_names->trees, path, at_launch);
    if (checked_lstat_at(dir, path_basename(path), &status) < 0 ||
        held_host_is_own(absent_names->files->project->folder, at_launch, dir))
        return;
    const uint64_t identity[] = {(uint64_t)status.st_dev, status.st_ino};
    struct span key = {(const char *)identity, sizeof identity};
    if (map_get(&absent_names->users_own, key))
        return;
    enum author author = find_author(absent_names, dir, path);
    if (author != AUTHOR_USER)
        sweep_remove(absent_names->sweep, dir, path, author, why);
    else if (strings_contain(&absent_names->kept, at_launch) ||
             checked_note(strings_add(&absent_names->kept, at_launch)))
        (void)!map_add(&absent_names->users_own, key, absent_names);
}

static void check_matches(struct absent_names *absent_names, int dir, const char *pattern)
{
    AUTO_FOLDER DIR *folder = folder_open(dir, ".");
    for (struct folder_entry entry; folder_next(folder, &entry);) {
        char path[PATH_MAX];
        char at_launch[PATH_MAX];
        text_format(path, sizeof path, "%s", pattern);
        if (!fnmatch(path_basename(pattern), entry.name, 0) && path_to_parent(path) &&
            path_append(path, entry.name) &&
            protection_covering(&absent_names->files->protection,
                                open_trees_path_at_launch(absent_names->trees, path, at_launch)) ==
                at_launch)
            remove_unless_users(absent_names, dir, path);
    }
}

/* The workload can close its own folders, and put a link in the place of one at any time. */
static bool open_up(const char *folder)
{
    AUTO_CLOSE int parent = folder_open_parent(AT_FDCWD, folder);
    return parent >= 0 &&
           checked_note(fchmodat(parent, path_basename(folder), S_IRWXU, AT_SYMLINK_NOFOLLOW) == 0);
}

/* A parent that has become a link could lead anywhere, so then it is the link that goes. */
static void check_name(struct absent_names *absent_names, const char *guarded)
{
    if (is_own_settings(absent_names->files->project, guarded))
        return;
    char path[PATH_MAX];
    open_trees_path_now(absent_names->trees, guarded, path);
    AUTO_CLOSE int dir = -1;
    bool is_parent = false;
    while ((dir = folder_open_parent(AT_FDCWD, path)) < 0 && errno != ENOENT &&
           path_to_parent(path))
        is_parent = true;
    struct stat status;
    if (dir >= 0 && !is_parent && strchr(path_basename(path), '*'))
        check_matches(absent_names, dir, path);
    else if (dir >= 0 && checked_lstat_at(dir, path_basename(path), &status) == 0 &&
             (!is_parent || S_ISLNK(status.st_mode)))
        remove_unless_users(absent_names, dir, path);
    else if (dir >= 0 && errno == EACCES && path_to_parent(path) && open_up(path))
        check_name(absent_names, guarded);
}

static const char *guarded_path(void *context, size_t index)
{
    return ((struct absent_names *)context)->files->guarded.items[index];
}

/*
 * An approved .sandy stays only while it is unchanged, and no event tells of a change in it. Nor of
 * one in another jail's placeholder, which only the notification would keep this jail out of.
 */
static bool check_guarded(void *context, size_t index)
{
    struct absent_names *absent_names = context;
    const char *path = guarded_path(context, index);
    check_name(absent_names, path);
    return is_own_settings(absent_names->files->project, path) ||
           (absent_names->files->is_unwatched && checked_lstat(path, &(struct stat){0}) == 0);
}

static const char *locate_folder(void *context, const char *folder, char *out)
{
    return open_trees_path_now(((struct absent_names *)context)->trees, folder, out);
}

/* See jail/linux/init/watch_sharing.h. Without init's events, the ticks remain. */
static void receive_shared(struct absent_names *absent_names, struct path_watch *watch)
{
    char bytes[WATCH_EVENTS_SIZE];
    int socket = absent_names->shared_events;
    ssize_t length = watch->source < 0 ? 0 : read(socket, bytes, sizeof bytes);
    if (length > 0) {
        path_watch_handle(watch, (struct span){bytes, (size_t)length});
    } else if (watch->source < 0 && fd_receive_packet(socket, bytes, 1, &watch->source)) {
        path_watch_check_all(watch);
    } else {
        fd_close(&absent_names->shared_events);
        watch->source = -1; /* left open, since closing it would hold up the sweep */
        watch->needs_tick = true;
        path_watch_clear(watch);
    }
}

static void watch_until(struct absent_names *absent_names, struct path_watch *watch, int stop)
{
    bool has_own_source = absent_names->shared_events < 0;
    watch->needs_tick = has_own_source;
    for (int64_t due = time_monotonic_ms() + PATH_WATCH_START_MS;;) {
        char bytes[WATCH_EVENTS_SIZE];
        struct pollfd watched[] = {
            {.fd = stop, .events = POLLIN},
            {.fd = has_own_source ? watch->source : absent_names->shared_events, .events = POLLIN}};
        int64_t left = due - time_monotonic_ms();
        int wait_ms = watch->needs_tick ? (int)LARGER(left, 0) : -1;
        if (poll(watched, COUNT_OF(watched), wait_ms) > 0 && watched[0].revents)
            return;
        open_trees_locate(absent_names->trees);
        bool is_due = watch->needs_tick && time_monotonic_ms() >= due;
        if (watched[1].revents && has_own_source)
            path_watch_handle(watch, system_watch_read(watch->source, bytes));
        else if (watched[1].revents)
            receive_shared(absent_names, watch);
        if (is_due && has_own_source && watch->source < 0)
            watch->source = system_watch_open();
        if (is_due)
            path_watch_tick(watch);
        if (is_due || !watch->needs_tick || wait_ms < 0)
            due = time_monotonic_ms() + PATH_WATCH_TICK_MS;
    }
}

void absent_names_watch_until(struct absent_names *absent_names, int stop)
{
    struct path_watch watch = {.source = -1,
                               .count = absent_names->files->guarded.count,
                               .context = absent_names,
                               .path_at = guarded_path,
                               .check = check_guarded,
                               .locate = locate_folder};
    if (watch.count)
        watch_until(absent_names, &watch, stop);
    path_watch_clear(&watch);
    fd_close(&absent_names->shared_events);
}

/* One that was removed with its folder is absent too, and the jail can bring another in its place.
 */
static void check_replaced_names(struct absent_names *absent_names)
{
    const struct strings *present = &absent_names->files->protection.present;
    for (size_t i = 0; i < present->count; i++) {
        char path[PATH_MAX];
        const struct sweep *sweep = absent_names->sweep;
        open_trees_path_now(absent_names->trees, present->items[i], path);
        if ((sweep->authorship->requests.count && sweep_is_moved_in(sweep, path)) ||
            ((protected_name_at(path, "") || text_ends_with(path, "/config.worktree")) &&
             checkout_removal_is_in_new_folder(path, sweep->since)))
            check_name(absent_names, present->items[i]);
    }
}

/* Where no call is heard, nothing refuses such a name from its removal until it is covered again.
 */
static void list_renewed_names(struct absent_names *absent_names)
{
    const struct strings *present = &absent_names->files->protection.present;
    struct sweep *sweep = absent_names->sweep;
    for (size_t i = 0; absent_names->files->is_unwatched && i < present->count; i++) {
        char path[PATH_MAX];
        open_trees_path_now(absent_names->trees, present->items[i], path);
        struct stat status;
        if (view_at(&absent_names->files->view, present->items[i])->is_protected &&
            path_is_within_any(path, &absent_names->trees->now) &&
            checked_lstat(path, &status) == 0 && !time_is_before(status.st_ctim, sweep->since))
            sweep_list(
                sweep, "kept", path,
                "this protected file has changed during the run; look at it unless you did that:");
    }
}

void absent_names_finish(struct absent_names *absent_names)
{
    for (size_t i = 0; i < absent_names->files->guarded.count; i++)
        check_name(absent_names, absent_names->files->guarded.items[i]);
    check_replaced_names(absent_names);
    list_renewed_names(absent_names);
    for (size_t i = 0; i < absent_names->kept.count; i++) {
        char path[PATH_MAX];
        if (checked_lstat(
                open_trees_path_now(absent_names->trees, absent_names->kept.items[i], path),
                &(struct stat){0}) == 0)
            sweep_remove(absent_names->sweep, -1, path, AUTHOR_USER, why);
    }
}
