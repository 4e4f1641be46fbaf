#include "supervisor/files/backstop.h"

#include "base/fd.h"
#include "base/folder.h"
#include "base/look.h"
#include "conf/trust.h"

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
    return look_lstat(path, &(struct stat){0}) == 0;
}

static void remove_matches(struct backstop *backstop, int dir, const char *pattern)
{
    AUTO_FOLDER DIR *folder = folder_open(dir, ".");
    for (struct folder_entry entry; folder_next(folder, &entry);) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "%s", pattern);
        if (!fnmatch(path_basename(pattern), entry.name, 0) && path_to_parent(path) &&
            path_append(path, entry.name) &&
            protection_covering(&backstop->files->protection, path) == path)
            aside_move(&backstop->aside, dir, path, why);
    }
}

/* Only sandy-net itself, for `ask` or `init`, makes a .sandy that is approved as it is. */
static bool is_own_settings(const struct project *project, const char *path)
{
    if (strcmp(path_relative_to(path, project->workspace), ".sandy") != 0 || !exists(path))
        return false;
    struct project_settings settings;
    bool approved =
        project_settings_load(&settings, project, &(struct error){0}) && settings.is_approved;
    project_settings_clear(&settings);
    return approved;
}

/* A parent that has become a link could lead anywhere, so then it is the link that goes. */
static void remove_if_present(struct backstop *backstop, const char *guarded)
{
    if (is_own_settings(backstop->files->project, guarded))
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
        remove_matches(backstop, dir, path);
    else if (dir >= 0 && look_lstat_at(dir, path_basename(path), &status) == 0 &&
             (!is_parent || S_ISLNK(status.st_mode)))
        aside_move(&backstop->aside, dir, path, why);
    else if (dir >= 0 && errno == EACCES && path_to_parent(path) &&
             look_note(chmod(path, S_IRWXU) == 0))
        remove_if_present(backstop, guarded);
}

static void check_all(struct backstop *backstop)
{
    const struct strings *guarded = &backstop->files->guarded;
    for (size_t i = 0; i < guarded->count; i++)
        remove_if_present(backstop, guarded->items[i]);
}

static void on_change(uv_fs_event_t *watch, const char *name, int events, int status)
{
    struct backstop *backstop = watch->data;
    const struct strings *guarded = &backstop->files->guarded;
    for (size_t i = 0; status == 0 && name && events & UV_RENAME && i < guarded->count; i++)
        if (!fnmatch(path_basename(guarded->items[i]), name, 0))
            remove_if_present(backstop, guarded->items[i]);
}

/* Where a watch cannot be had, the tick remains. */
static void start_watches(struct backstop *backstop)
{
    const struct strings *guarded = &backstop->files->guarded;
    backstop->watches = calloc(guarded->count, sizeof(uv_fs_event_t *));
    char previous[PATH_MAX] = "";
    for (size_t i = 0; backstop->watches && i < guarded->count; i++) {
        char parent[PATH_MAX];
        text_format(parent, sizeof parent, "%s", guarded->items[i]);
        uv_fs_event_t *watch =
            path_to_parent(parent) && strcmp(parent, previous) != 0 ? malloc(sizeof *watch) : NULL;
        if (!watch)
            continue;
        uv_fs_event_init(backstop->loop, watch);
        watch->data = backstop;
        uv_fs_event_start(watch, on_change, parent, 0);
        backstop->watches[backstop->watch_count++] = watch;
        text_format(previous, sizeof previous, "%s", parent);
    }
}

static void on_tick(void *owner)
{
    struct backstop *backstop = owner;
    if (!backstop->watches)
        start_watches(backstop);
    check_all(backstop);
    timer_start(&backstop->tick, backstop->loop, TICK_MS, (struct waker){on_tick, backstop});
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

static bool write_record(struct backstop *backstop, const char *run, struct error *err)
{
    char *path = backstop->record_path;
    if (!path_join(path, backstop->files->project->folder, "running") ||
        !path_make_folders(path, 0700, err))
        return false;
    AUTO_FOLDER DIR *folder = folder_open(AT_FDCWD, path);
    for (struct folder_entry entry; folder_next(folder, &entry);)
        report_killed_run(dirfd(folder), entry.name);

    AUTO_BUFFER struct buffer paths = {.limit = 64 << 20};
    const struct strings *guarded = &backstop->files->guarded;
    for (size_t i = 0; i < guarded->count; i++)
        buffer_add(&paths, guarded->items[i], strlen(guarded->items[i]) + 1);
    buffer_add_u8(&paths, '\0');
    if (!path_append(path, run) ||
        (backstop->record = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)) < 0 ||
        flock(backstop->record, LOCK_EX) < 0 ||
        !fd_write_all(backstop->record, buffer_span(&paths).data, buffer_length(&paths)))
        return fail_errno(err, "cannot write %s", path);
    return true;
}

bool backstop_begin(struct backstop *backstop, const struct file_plan *files, struct audit *audit,
                    uv_loop_t *loop, struct error *err)
{
    *backstop = (struct backstop){.files = files,
                                  .aside = {.project = files->project, .audit = audit},
                                  .record = -1,
                                  .loop = loop};
    const struct strings *lifted = &files->protection.lifted;
    for (size_t i = 0; i < lifted->count; i++)
        if (exists(lifted->items[i]) &&
            !strings_add(&backstop->lifted_and_present, lifted->items[i]))
            return fail_memory(err);
    /* The record's own time is of the clock that files get, which lags behind the exact one. */
    struct stat status;
    if (!write_record(backstop, audit->run, err) || fstat(backstop->record, &status) < 0)
        return false;
    backstop->started = status.st_ctim;
    if (files->guarded.count)
        timer_start(&backstop->tick, loop, FIRST_TICK_MS, (struct waker){on_tick, backstop});
    return true;
}

static void sweep_up(struct backstop *backstop)
{
    const struct file_plan *files = backstop->files;
    struct sweep sweep = {&files->protection,
                          &files->trees,
                          &backstop->aside,
                          backstop->started,
                          config_flag(files->config, OPTION_QUIET),
                          0};
    for (size_t i = 0; i < files->trees.count; i++)
        sweep_tree(&sweep, files->trees.items[i]);
    for (size_t i = 0; i < files->protection.lifted.count; i++) {
        const char *path = files->protection.lifted.items[i];
        sweep_list_changes(&sweep, path, strings_contain(&backstop->lifted_and_present, path));
    }
    sweep_finish(&sweep);
}

static void warn_if_incomplete(struct backstop *backstop)
{
    struct error err;
    if (look_was_complete(&err))
        return;
    const char *cause = strerror(errno);
    notice("warning: cannot examine all that the command wrote (%s); look for new git hooks,\n"
           "  git settings and protected names before you go on",
           cause);
    backstop->aside.failed = true;
    audit_record(backstop->aside.audit, &(struct event){.kind = EVENT_FILE,
                                                        .verdict = VERDICT_ERROR,
                                                        .op = "unchecked",
                                                        .path = backstop->files->project->workspace,
                                                        .detail = cause,
                                                        .is_announced = true});
}

bool backstop_end(struct backstop *backstop, bool may_have_written)
{
    if (!backstop->files)
        return true;
    timer_stop(&backstop->tick);
    for (size_t i = 0; i < backstop->watch_count; i++)
        uv_close((uv_handle_t *)backstop->watches[i], handle_free);
    free(backstop->watches);
    if (may_have_written && backstop->started.tv_sec) {
        look_begin(LOOK_AT_EVERYTHING);
        check_all(backstop);
        sweep_up(backstop);
        warn_if_incomplete(backstop);
    }
    if (backstop->record >= 0)
        unlink(backstop->record_path);
    fd_close(&backstop->record);
    strings_clear(&backstop->lifted_and_present);
    return !backstop->aside.failed;
}
