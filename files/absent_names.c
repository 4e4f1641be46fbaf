#include "files/absent_names.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/folder.h"
#include "conf/project_trust.h"
#include "files/held_host.h"

#include <errno.h>
#include <fnmatch.h>
#include <poll.h>
#include <string.h>

enum {
    /* Closing a watch takes the kernel milliseconds, which a short run should not pay. */
    FIRST_CHECK_MS = 25,
    CHECK_INTERVAL_MS = 500,
};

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
        held_host_has_placeholder(absent_names->files->project->folder, at_launch))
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

/* With a NULL name, checks all. */
static void check_names(void *context, const char *name)
{
    struct absent_names *absent_names = context;
    const struct strings *guarded = &absent_names->files->guarded;
    for (size_t i = 0; i < guarded->count; i++)
        if (!name || !fnmatch(path_basename(guarded->items[i]), name, 0))
            check_name(absent_names, guarded->items[i]);
}

/* Where a watch cannot be had, the periodic check remains. */
static void start_watch(struct absent_names *absent_names)
{
    const struct strings *guarded = &absent_names->files->guarded;
    char previous[PATH_MAX] = "";
    absent_names->watch = system_watch_open();
    for (size_t i = 0; absent_names->watch >= 0 && i < guarded->count; i++) {
        char parent[PATH_MAX];
        text_format(parent, sizeof parent, "%s", guarded->items[i]);
        if (path_to_parent(parent) && strcmp(parent, previous) != 0)
            system_watch_add(absent_names->watch, parent);
        text_format(previous, sizeof previous, "%s", parent);
    }
}

void absent_names_watch_until(struct absent_names *absent_names, int stop)
{
    int64_t due = time_monotonic_ms() + FIRST_CHECK_MS;
    while (absent_names->files->guarded.count) {
        struct pollfd watched[] = {{.fd = stop, .events = POLLIN},
                                   {.fd = absent_names->watch, .events = POLLIN}};
        int64_t left = due - time_monotonic_ms();
        if (poll(watched, COUNT_OF(watched), (int)LARGER(left, 0)) > 0 && watched[0].revents)
            return;
        if (watched[1].revents)
            system_watch_read(absent_names->watch, check_names, absent_names);
        if (time_monotonic_ms() < due)
            continue;
        if (absent_names->watch < 0)
            start_watch(absent_names);
        open_trees_locate(absent_names->trees);
        check_names(absent_names, NULL);
        due = time_monotonic_ms() + CHECK_INTERVAL_MS;
    }
}

/* One that the user removed with its folder is absent too, and the jail can bring another in its
 * place. */
static void check_replaced_names(struct absent_names *absent_names)
{
    const struct strings *present = &absent_names->files->protection.present;
    for (size_t i = 0; absent_names->sweep->authorship->requests.count && i < present->count; i++) {
        char path[PATH_MAX];
        if (sweep_is_moved_in(absent_names->sweep,
                              open_trees_path_now(absent_names->trees, present->items[i], path)))
            check_name(absent_names, present->items[i]);
    }
}

void absent_names_finish(struct absent_names *absent_names)
{
    check_names(absent_names, NULL);
    check_replaced_names(absent_names);
    for (size_t i = 0; i < absent_names->kept.count; i++) {
        char path[PATH_MAX];
        if (checked_lstat(
                open_trees_path_now(absent_names->trees, absent_names->kept.items[i], path),
                &(struct stat){0}) == 0)
            sweep_remove(absent_names->sweep, -1, path, AUTHOR_USER, why);
    }
}
