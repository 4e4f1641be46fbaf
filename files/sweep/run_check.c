#include "files/sweep/run_check.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/folder.h"
#include "files/sweep/sweep.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>

static bool exists(const char *path)
{
    return checked_lstat(path, &(struct stat){0}) == 0;
}

/* By now the user may have made these files, so they are only named. */
static void report_killed_run(int folder, const char *name)
{
    AUTO_CLOSE int record = openat(folder, name, O_RDONLY | O_CLOEXEC);
    AUTO_BUFFER struct buffer paths = {.limit = 64 << 20};
    if (record < 0 || flock(record, LOCK_EX | LOCK_NB) < 0 || !fd_read_all(record, &paths) ||
        !buffer_length(&paths) || unlinkat(folder, name, 0) < 0)
        return;
    notice("run %s was killed, so repositories that it made outside an overlay still have their "
           "hooks and settings",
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

static bool write_record(struct run_check *check, const char *run, struct error *err)
{
    char *path = check->record_path;
    if (!path_join(path, check->files->project->folder, "running") ||
        !path_make_folders(path, 0700, err))
        return false;
    AUTO_FOLDER DIR *folder = folder_open(AT_FDCWD, path);
    for (struct folder_entry entry; folder_next(folder, &entry);)
        report_killed_run(dirfd(folder), entry.name);

    AUTO_BUFFER struct buffer paths = {.limit = 64 << 20};
    const struct strings *guarded = &check->files->guarded;
    for (size_t i = 0; i < guarded->count; i++)
        buffer_add(&paths, guarded->items[i], strlen(guarded->items[i]) + 1);
    buffer_add_u8(&paths, '\0');
    if (!path_append(path, run) ||
        (check->record = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)) < 0 ||
        flock(check->record, LOCK_EX) < 0 ||
        !fd_write_all(check->record, buffer_span(&paths).data, buffer_length(&paths)))
        return fail_errno(err, "cannot write %s", path);
    return true;
}

bool run_check_begin(struct run_check *check, const struct file_plan *files, struct recorder log,
                     struct error *err)
{
    *check = (struct run_check){
        .files = files,
        .authorship = AUTHORSHIP_EMPTY,
        .quarantine = {.project = files->project, .log = log},
        .sweep = {&files->protection, &check->trees, &check->authorship, &check->quarantine,
                  .quiet = files->quiet, .view = &files->view},
        .absent_names = {files, &check->trees, &check->sweep, .shared_events = -1},
        .record = -1,
    };
    const struct strings *lifted = &files->protection.lifted;
    for (size_t i = 0; i < lifted->count; i++)
        if (exists(lifted->items[i]) && !strings_add(&check->lifted_and_present, lifted->items[i]))
            return fail_memory(err);
    /* The record's own time is of the clock that files get, which lags behind the exact one. */
    struct stat status;
    if (!open_trees_begin(&check->trees, &files->trees, err) || !write_record(check, log.run, err))
        return false;
    if (fstat(check->record, &status) < 0)
        return fail_errno(err, "cannot examine %s", check->record_path);
    check->sweep.since = check->authorship.started = status.st_ctim;
    return true;
}

static void sweep_all(struct run_check *check)
{
    const struct strings *lifted = &check->files->protection.lifted;
    open_trees_locate(&check->trees);
    absent_names_finish(&check->absent_names);
    for (size_t i = 0; i < check->trees.now.count; i++)
        sweep_tree(&check->sweep, check->trees.now.items[i]);
    for (size_t i = 0; i < lifted->count; i++) {
        char path[PATH_MAX];
        sweep_list_changes(&check->sweep,
                           open_trees_path_now(&check->trees, lifted->items[i], path),
                           strings_contain(&check->lifted_and_present, lifted->items[i]));
    }
    sweep_finish(&check->sweep);
}

static void warn_if_incomplete(struct run_check *check)
{
    struct error err;
    if (checked_all_answered(&err))
        return;
    const char *cause = strerror(errno);
    notice("warning: cannot examine all that the command wrote (%s); look for new git hooks,\n"
           "  git settings and protected names before you go on",
           cause);
    check->quarantine.failed = true;
    recorder_add(&check->quarantine.log, &(struct event){.kind = EVENT_FILE,
                                                         .verdict = VERDICT_ERROR,
                                                         .op = "unchecked",
                                                         .path = check->files->project->workspace,
                                                         .detail = cause,
                                                         .is_announced = true});
}

bool run_check_end(struct run_check *check, bool may_have_written)
{
    if (!check->files)
        return true;
    if (may_have_written && check->sweep.since.tv_sec) {
        checked_begin(CHECKED_EVERYWHERE);
        sweep_all(check);
        warn_if_incomplete(check);
    }
    if (check->record >= 0)
        unlink(check->record_path);
    fd_close(&check->record);
    strings_clear(&check->lifted_and_present);
    open_trees_clear(&check->trees);
    return !check->quarantine.failed;
}
