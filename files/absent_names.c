#include "files/absent_names.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/folder.h"
#include "conf/project_trust.h"
#include "files/held_host.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Closing a watch takes the kernel milliseconds, which a short run should not pay. */
    FIRST_CHECK_MS = 25,
    CHECK_INTERVAL_MS = 500,
};

static const char why[] = "that name is protected and appeared during the run";

static bool exists(const char *path)
{
    return checked_lstat(path, &(struct stat){0}) == 0;
}

/* See held_host.h. */
static bool is_placeholder(const struct absent_names *absent_names, const char *path)
{
    return held_host_has_placeholder(absent_names->files->project->folder, path);
}

static void remove_matches(struct absent_names *absent_names, int dir, const char *pattern)
{
    AUTO_FOLDER DIR *folder = folder_open(dir, ".");
    for (struct folder_entry entry; folder_next(folder, &entry);) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "%s", pattern);
        if (!fnmatch(path_basename(pattern), entry.name, 0) && path_to_parent(path) &&
            path_append(path, entry.name) &&
            protection_covering(&absent_names->files->protection, path) == path &&
            !is_placeholder(absent_names, path))
            quarantine_move(&absent_names->quarantine, dir, path, why);
    }
}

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
    if (strcmp(path_relative_to(path, project->workspace), ".sandy") != 0 || !exists(path))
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

/* A parent that has become a link could lead anywhere, so then it is the link that goes. */
static void remove_if_present(struct absent_names *absent_names, const char *guarded)
{
    if (is_own_settings(absent_names->files->project, guarded))
        return;
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s", guarded);
    AUTO_CLOSE int dir = -1;
    bool is_parent = false;
    while ((dir = folder_open_parent(AT_FDCWD, path)) < 0 && errno != ENOENT &&
           path_to_parent(path))
        is_parent = true;
    struct stat status;
    if (dir >= 0 && !is_parent && strchr(path_basename(path), '*'))
        remove_matches(absent_names, dir, path);
    else if (dir >= 0 && checked_lstat_at(dir, path_basename(path), &status) == 0 &&
             (!is_parent || S_ISLNK(status.st_mode)) && !is_placeholder(absent_names, path))
        quarantine_move(&absent_names->quarantine, dir, path, why);
    else if (dir >= 0 && errno == EACCES && path_to_parent(path) &&
             checked_note(chmod(path, S_IRWXU) == 0))
        remove_if_present(absent_names, guarded);
}

static void check_all(struct absent_names *absent_names)
{
    const struct strings *guarded = &absent_names->files->guarded;
    for (size_t i = 0; i < guarded->count; i++)
        remove_if_present(absent_names, guarded->items[i]);
}

static void on_new_name(void *context, const char *name)
{
    struct absent_names *absent_names = context;
    const struct strings *guarded = &absent_names->files->guarded;
    for (size_t i = 0; i < guarded->count; i++)
        if (!name || !fnmatch(path_basename(guarded->items[i]), name, 0))
            remove_if_present(absent_names, guarded->items[i]);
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
            system_watch_read(absent_names->watch, on_new_name, absent_names);
        if (time_monotonic_ms() < due)
            continue;
        if (absent_names->watch < 0)
            start_watch(absent_names);
        check_all(absent_names);
        due = time_monotonic_ms() + CHECK_INTERVAL_MS;
    }
}

/* By now the user may have made these files, so they are only named. */
static void report_killed_run(int folder, const char *name)
{
    AUTO_CLOSE int record = openat(folder, name, O_RDONLY | O_CLOEXEC);
    AUTO_BUFFER struct buffer paths = {.limit = 64 << 20};
    if (record < 0 || flock(record, LOCK_EX | LOCK_NB) < 0 || !fd_read_all(record, &paths) ||
        !buffer_length(&paths) || unlinkat(folder, name, 0) < 0)
        return;
    notice("run %s was killed, so repositories that it made still have their hooks and settings",
           name);
    buffer_add_u8(&paths, '\0');
    for (struct span rest = buffer_span(&paths); rest.length > 1;
         rest = span_from(rest, strlen(rest.data) + 1)) {
        char shown[PATH_MAX];
        if (exists(rest.data))
            notice("%s has appeared since that run began; look at it unless you made it",
                   text_escape(shown, sizeof shown, rest.data, strlen(rest.data)));
    }
}

static bool write_record(struct absent_names *absent_names, const char *run, struct error *err)
{
    char *path = absent_names->record_path;
    if (!path_join(path, absent_names->files->project->folder, "running") ||
        !path_make_folders(path, 0700, err))
        return false;
    AUTO_FOLDER DIR *folder = folder_open(AT_FDCWD, path);
    for (struct folder_entry entry; folder_next(folder, &entry);)
        report_killed_run(dirfd(folder), entry.name);

    AUTO_BUFFER struct buffer paths = {.limit = 64 << 20};
    const struct strings *guarded = &absent_names->files->guarded;
    for (size_t i = 0; i < guarded->count; i++)
        buffer_add(&paths, guarded->items[i], strlen(guarded->items[i]) + 1);
    buffer_add_u8(&paths, '\0');
    if (!path_append(path, run) ||
        (absent_names->record = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)) < 0 ||
        flock(absent_names->record, LOCK_EX) < 0 ||
        !fd_write_all(absent_names->record, buffer_span(&paths).data, buffer_length(&paths)))
        return fail_errno(err, "cannot write %s", path);
    return true;
}

bool absent_names_begin(struct absent_names *absent_names, const struct file_plan *files,
                        struct recorder log, struct error *err)
{
    *absent_names = (struct absent_names){.files = files,
                                          .quarantine = {.project = files->project, .log = log},
                                          .record = -1,
                                          .watch = -1};
    const struct strings *lifted = &files->protection.lifted;
    for (size_t i = 0; i < lifted->count; i++)
        if (exists(lifted->items[i]) &&
            !strings_add(&absent_names->lifted_and_present, lifted->items[i]))
            return fail_memory(err);
    /* The record's own time is of the clock that files get, which lags behind the exact one. */
    struct stat status;
    if (!write_record(absent_names, log.run, err) || fstat(absent_names->record, &status) < 0)
        return false;
    absent_names->started = status.st_ctim;
    return true;
}

static void sweep_up(struct absent_names *absent_names)
{
    const struct file_plan *files = absent_names->files;
    struct sweep sweep = {&files->protection,    &files->trees, &absent_names->quarantine,
                          absent_names->started, files->quiet,  0};
    for (size_t i = 0; i < files->trees.count; i++)
        sweep_tree(&sweep, files->trees.items[i]);
    for (size_t i = 0; i < files->protection.lifted.count; i++) {
        const char *path = files->protection.lifted.items[i];
        sweep_list_changes(&sweep, path, strings_contain(&absent_names->lifted_and_present, path));
    }
    sweep_finish(&sweep);
}

static void warn_if_incomplete(struct absent_names *absent_names)
{
    struct error err;
    if (checked_all_answered(&err))
        return;
    const char *cause = strerror(errno);
    notice("warning: cannot examine all that the command wrote (%s); look for new git hooks,\n"
           "  git settings and protected names before you go on",
           cause);
    absent_names->quarantine.failed = true;
    recorder_add(&absent_names->quarantine.log,
                 &(struct event){.kind = EVENT_FILE,
                                 .verdict = VERDICT_ERROR,
                                 .op = "unchecked",
                                 .path = absent_names->files->project->workspace,
                                 .detail = cause,
                                 .is_announced = true});
}

bool absent_names_end(struct absent_names *absent_names, bool may_have_written)
{
    if (!absent_names->files)
        return true;
    if (may_have_written && absent_names->started.tv_sec) {
        checked_begin(CHECKED_EVERYWHERE);
        check_all(absent_names);
        sweep_up(absent_names);
        warn_if_incomplete(absent_names);
    }
    if (absent_names->record >= 0)
        unlink(absent_names->record_path);
    fd_close(&absent_names->record);
    strings_clear(&absent_names->lifted_and_present);
    return !absent_names->quarantine.failed;
}
