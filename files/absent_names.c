#include "files/absent_names.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/folder.h"
#include "conf/project_trust.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Closing a watch takes the kernel milliseconds, which a short run should not pay. */
    FIRST_TICK_MS = 25,
    TICK_MS = 500,
};

static const char why[] = "that name is protected and appeared during the run";

static bool exists(const char *path)
{
    return checked_lstat(path, &(struct stat){0}) == 0;
}

static void remove_matches(struct absent_names *absent_names, int dir, const char *pattern)
{
    AUTO_FOLDER DIR *folder = folder_open(dir, ".");
    for (struct folder_entry entry; folder_next(folder, &entry);) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "%s", pattern);
        if (!fnmatch(path_basename(pattern), entry.name, 0) && path_to_parent(path) &&
            path_append(path, entry.name) &&
            protection_covering(&absent_names->files->protection, path) == path)
            quarantine_move(&absent_names->quarantine, dir, path, why);
    }
}

/* Only sandy-net itself, for `ask` or `init`, makes a .sandy that is approved as it is. */
static bool is_own_settings(const struct project *project, const char *path)
{
    if (strcmp(path_relative_to(path, project->workspace), ".sandy") != 0 || !exists(path))
        return false;
    struct project_settings settings;
    bool approved =
        project_settings_load(&settings, project, project->workspace, &(struct error){0}) &&
        settings.is_approved;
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
             (!is_parent || S_ISLNK(status.st_mode)))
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

static void on_change(uv_fs_event_t *watch, const char *name, int events, int status)
{
    struct absent_names *absent_names = watch->data;
    const struct strings *guarded = &absent_names->files->guarded;
    for (size_t i = 0; status == 0 && name && events & UV_RENAME && i < guarded->count; i++)
        if (!fnmatch(path_basename(guarded->items[i]), name, 0))
            remove_if_present(absent_names, guarded->items[i]);
}

/* Where a watch cannot be had, the tick remains. */
static void start_watches(struct absent_names *absent_names)
{
    const struct strings *guarded = &absent_names->files->guarded;
    absent_names->watches = calloc(guarded->count, sizeof(uv_fs_event_t *));
    char previous[PATH_MAX] = "";
    for (size_t i = 0; absent_names->watches && i < guarded->count; i++) {
        char parent[PATH_MAX];
        text_format(parent, sizeof parent, "%s", guarded->items[i]);
        uv_fs_event_t *watch =
            path_to_parent(parent) && strcmp(parent, previous) != 0 ? malloc(sizeof *watch) : NULL;
        if (!watch)
            continue;
        uv_fs_event_init(absent_names->loop, watch);
        watch->data = absent_names;
        uv_fs_event_start(watch, on_change, parent, 0);
        absent_names->watches[absent_names->watch_count++] = watch;
        text_format(previous, sizeof previous, "%s", parent);
    }
}

static void on_tick(void *owner)
{
    struct absent_names *absent_names = owner;
    if (!absent_names->watches)
        start_watches(absent_names);
    check_all(absent_names);
    timer_start(&absent_names->tick, absent_names->loop, TICK_MS,
                (struct waker){on_tick, absent_names});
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
                        struct audit *audit, uv_loop_t *loop, struct error *err)
{
    *absent_names = (struct absent_names){.files = files,
                                          .quarantine = {.project = files->project, .audit = audit},
                                          .record = -1,
                                          .loop = loop};
    const struct strings *lifted = &files->protection.lifted;
    for (size_t i = 0; i < lifted->count; i++)
        if (exists(lifted->items[i]) &&
            !strings_add(&absent_names->lifted_and_present, lifted->items[i]))
            return fail_memory(err);
    /* The record's own time is of the clock that files get, which lags behind the exact one. */
    struct stat status;
    if (!write_record(absent_names, audit->run, err) || fstat(absent_names->record, &status) < 0)
        return false;
    absent_names->started = status.st_ctim;
    if (files->guarded.count)
        timer_start(&absent_names->tick, loop, FIRST_TICK_MS,
                    (struct waker){on_tick, absent_names});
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
    audit_record(absent_names->quarantine.audit,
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
    timer_stop(&absent_names->tick);
    for (size_t i = 0; i < absent_names->watch_count; i++)
        uv_close((uv_handle_t *)absent_names->watches[i], handle_free);
    free(absent_names->watches);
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
