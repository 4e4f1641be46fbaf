#include "jail/linux/notify/change_watch.h"

#include "base/fd.h"
#include "base/path_copy.h"
#include "files/held/paths.h"
#include "jail/linux/notified_call.h"
#include "jail/linux/notify/open_writers.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_MADE = 64,
    FIRST_PAUSE_MS = 2,
    LONGEST_PAUSE_MS = 250,
    WORK_PER_PAUSE = 10,  /* the pause is at least this many times as long as the last look took */
    RUNNING_MS = 5000,    /* a thread that computes for so long has left its call */
    TEMPORARY_MS = 30000, /* a file that lasts so long is logged, although it may still go */
};

/* All zero if there is no file. */
struct file_state {
    uint64_t mode, inode, size, seconds, nanoseconds;
};

struct watched_call {
    TAILQ_ENTRY(watched_call) link;
    enum writing_kind kind;
    bool exchanges;
    bool only_makes;  /* a file that is not there, and that is not held */
    bool has_removed; /* its first name, whatever that looks like */
    pid_t thread;
    struct seccomp_data data;
    int64_t seen_ms; /* when the thread was last known to be in the call */
    struct change_author *author;
    struct open_writer writer;
    const char *paths[2]; /* NULL where the call changes nothing that is recorded */
    struct file_state before[2];
    char texts[];
};

void change_watch_begin(struct change_watch *watch, const struct violations *violations, int root,
                        const struct held_run *held)
{
    const struct file_plan *files = violations->files;
    *watch = (struct change_watch){
        violations,
        files,
        held,
        root,
        -1,
        .changes.quota =
            quota_new(violations->log, files->records.log_bytes, files->project->workspace,
                      "many files have changed, so further ones may only be counted"),
        .due_ms = INT64_MAX};
    TAILQ_INIT(&watch->running);
    TAILQ_INIT(&watch->opened);
    TAILQ_INIT(&watch->made);
}

static int open_path(const struct change_watch *watch, const char *path)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC | O_NOFOLLOW,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS};
    return (int)syscall(SYS_openat2, watch->root, path, &how, sizeof how);
}

/* A socket is made by a call that is not heard, so its removal counts for nothing either. */
static struct file_state look_at(const struct change_watch *watch, int dir, const char *name,
                                 const char *path)
{
    struct stat status;
    if (dir < 0 || fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0 ||
        S_ISSOCK(status.st_mode) || (watch->held && !strcmp(watch->held->unfinished, path)) ||
        (S_ISLNK(status.st_mode) && held_store_is_placeholder(watch->files->project->folder, path)))
        return (struct file_state){0};
    if (S_ISDIR(status.st_mode))
        return (struct file_state){status.st_mode, status.st_ino, 0, 0, 0};
    return (struct file_state){status.st_mode, status.st_ino, (uint64_t)status.st_size,
                               (uint64_t)status.st_mtim.tv_sec, (uint64_t)status.st_mtim.tv_nsec};
}

static struct file_state look(const struct change_watch *watch, const char *path)
{
    AUTO_CLOSE int fd = open_path(watch, path);
    return look_at(watch, fd, "", path);
}

/* A folder that is made anew is the same folder. */
static struct file_version version_of(struct file_state state)
{
    state.inode = S_ISDIR(state.mode) ? 0 : state.inode;
    uint64_t stamp = map_hash((struct span){(const char *)&state, sizeof state}) | 1;
    return (struct file_version){state.mode ? stamp : 0, S_ISDIR(state.mode)};
}

/* An overlay or a held file gets another inode when it is only opened. */
static bool shows_effect(enum writing_kind kind, struct file_state before, struct file_state now)
{
    if (kind == CALL_CHMODS)
        return now.mode && now.mode != before.mode;
    if (kind == CALL_OPENS || kind == CALL_TRUNCATES)
        return now.mode && (!before.mode || now.size != before.size ||
                            now.seconds != before.seconds || now.nanoseconds != before.nanoseconds);
    return !now.mode != !before.mode || now.inode != before.inode;
}

static bool note_moved_folder(struct change_watch *watch, const struct watched_call *call,
                              const struct file_state now[2])
{
    if (call->kind != CALL_RENAMES || !call->paths[0] || !call->paths[1] || call->exchanges ||
        !S_ISDIR(call->before[0].mode) || !S_ISDIR(now[1].mode))
        return false;
    changes_note_moved_folder(&watch->changes, call->paths, version_of(call->before[0]),
                              version_of(call->before[1]), call->author);
    return true;
}

/*
 * False if the call has had no effect so far. Of two names the second tells, since an overlay's
 * folder is replaced by a copy before it is renamed.
 */
static bool note_effect(struct change_watch *watch, const struct watched_call *call)
{
    struct file_state now[2] = {0};
    size_t last = call->paths[1] ? 1 : 0;
    now[last] = call->has_removed && !last ? now[0] : look(watch, call->paths[last]);
    if (!shows_effect(call->kind, call->before[last], now[last]))
        return false;
    if (last && call->paths[0] && !call->has_removed)
        now[0] = look(watch, call->paths[0]);
    if (note_moved_folder(watch, call, now))
        return true;
    for (size_t i = 0; i < COUNT_OF(now); i++) {
        struct file_version after = version_of(now[i]);
        after.stamp ^= call->exchanges && after.is_folder ? now[i].inode << 1 : 0;
        if (call->paths[i])
            changes_note(&watch->changes, call->paths[i], version_of(call->before[i]), after,
                         call->author);
    }
    return true;
}

static void forget(struct watched_calls *list, struct watched_call *call)
{
    TAILQ_REMOVE(list, call, link);
    change_author_release(call->author);
    free(call);
}

/* An open call can have its effect for as long as the file stays open. */
static void settle(struct change_watch *watch, struct watched_call *call, bool has_returned)
{
    bool has_effect = note_effect(watch, call);
    if (!has_effect && has_returned && call->kind == CALL_OPENS && call->before[0].mode) {
        TAILQ_REMOVE(&watch->running, call, link);
        TAILQ_INSERT_TAIL(&watch->opened, call, link);
    } else if (has_effect || has_returned) {
        forget(&watch->running, call);
    }
}

/* Files are mostly made folder by folder, and one look-up of the folder then serves them all. */
static void settle_made(struct change_watch *watch)
{
    char folder[PATH_MAX];
    size_t folder_length = 0;
    AUTO_CLOSE int dir = -1;
    for (struct watched_call *call = TAILQ_FIRST(&watch->made), *next; call; call = next) {
        next = TAILQ_NEXT(call, link);
        const char *path = call->paths[0];
        const char *name = path_basename(path);
        if (path + folder_length != name || memcmp(folder, path, folder_length) != 0) {
            folder_length = (size_t)(name - path);
            path_copy(folder, folder_length + 1, path);
            fd_close(&dir);
            dir = open_path(watch, folder);
        }
        struct file_state now = look_at(watch, dir, name, path);
        if (now.mode)
            changes_note(&watch->changes, path, (struct file_version){0}, version_of(now),
                         call->author);
        forget(&watch->made, call);
    }
    watch->made_count = 0;
}

/* The look at its file can wait, until a call may do more than make another. */
static void postpone(struct change_watch *watch, struct watched_call *call)
{
    TAILQ_REMOVE(&watch->running, call, link);
    TAILQ_INSERT_TAIL(&watch->made, call, link);
    if (++watch->made_count == MOST_MADE)
        settle_made(watch);
}

void change_watch_hear(struct change_watch *watch, const struct seccomp_notif *request)
{
    if (request->data.nr == SYS_execve || request->data.nr == SYS_execveat)
        change_authors_clear(&watch->authors);
    for (struct watched_call *call = TAILQ_FIRST(&watch->running), *next; call; call = next) {
        next = TAILQ_NEXT(call, link);
        bool has_returned = call->thread == (pid_t)request->pid;
        if (has_returned && call->only_makes)
            postpone(watch, call);
        else
            settle(watch, call, has_returned);
    }
}

static bool only_makes_file(const struct reported_call *reported, const struct call_path *found)
{
    enum writing_kind kind = reported->call->kind;
    return (kind == CALL_OPENS || kind == CALL_CREATES) && found->may_change &&
           !found->attempt.existing && !found->placement.covering;
}

static bool is_recorded(const struct change_watch *watch, const struct call_path *found)
{
    return view_writes_host(found->placement.holder) ||
           (watch->held && found->placement.covering &&
            held_paths_place(watch->files, found->attempt.path) == HELD_IN_STORE);
}

/* Leaves out what is bound to fail, and what could tell nothing new. */
static bool is_worth_watching(struct change_watch *watch, const struct reported_call *reported,
                              const struct call_path *found, size_t which)
{
    const struct attempt *attempt = &found->attempt;
    enum writing_kind kind = reported->call->kind;
    if (!found->may_change || found->is_passed || (kind == CALL_LINKS && !which) ||
        !is_recorded(watch, found))
        return false;
    if (attempt->op == FILE_CREATE && kind != CALL_RENAMES) /* a held name can only seem taken */
        return !attempt->existing ||
               (found->placement.covering && !look(watch, attempt->path).mode);
    if (attempt->op != FILE_WRITE)
        return true;
    return (S_ISREG(attempt->existing) || S_ISLNK(attempt->existing)) &&
           !changes_has_written(&watch->changes, attempt->path);
}

/* What was written before a file is renamed or removed must be noted under its old name. */
static void look_at_opened(struct change_watch *watch, const char *path, enum writing_kind kind)
{
    for (struct watched_call *call = TAILQ_FIRST(&watch->opened), *next; call; call = next) {
        next = TAILQ_NEXT(call, link);
        if (path_is_within(call->paths[0], path) &&
            (note_effect(watch, call) || kind == CALL_OPENS))
            forget(&watch->opened, call);
    }
}

static struct watched_call *new_call(const char *const paths[2])
{
    size_t sizes[] = {paths[0] ? strlen(paths[0]) + 1 : 0, paths[1] ? strlen(paths[1]) + 1 : 0};
    struct watched_call *call = calloc(1, sizeof *call + sizes[0] + sizes[1]);
    for (size_t i = 0; call && i < COUNT_OF(sizes); i++)
        call->paths[i] = paths[i] ? memcpy(call->texts + i * sizes[0], paths[i], sizes[i]) : NULL;
    return call;
}

void change_watch_expect(struct change_watch *watch, const struct reported_call *reported,
                         const struct call_path found[2])
{
    const struct seccomp_notif *request = reported->request;
    const char *paths[2];
    bool only_makes = only_makes_file(reported, found);
    if (!only_makes)
        settle_made(watch);
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        paths[i] = is_worth_watching(watch, reported, &found[i], i) ? found[i].attempt.path : NULL;
    struct watched_call *call = paths[0] || paths[1] ? new_call(paths) : NULL;
    if (!call)
        return;
    call->kind = reported->call->kind;
    call->exchanges = request->data.nr == SYS_renameat2 && request->data.args[4] & RENAME_EXCHANGE;
    call->only_makes = only_makes;
    call->thread = (pid_t)request->pid;
    call->data = request->data;
    call->seen_ms = time_monotonic_ms();
    call->author =
        change_authors_find(&watch->authors, watch->violations, request->pid, call->seen_ms);
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (!paths[i] || !found[i].attempt.existing)
            continue;
        look_at_opened(watch, paths[i], call->kind);
        call->before[i] = look(watch, paths[i]);
    }
    TAILQ_INSERT_TAIL(&watch->running, call, link);
    if (watch->mounts < 0)
        watch->mounts = openat(watch->root, "proc/1/ns/mnt", O_RDONLY | O_CLOEXEC);
    watch->pause_ms = FIRST_PAUSE_MS;
    watch->due_ms =
        SMALLER(watch->due_ms, LARGER(call->seen_ms + FIRST_PAUSE_MS, watch->earliest_ms));
}

void change_watch_note_removal(struct change_watch *watch, const struct seccomp_notif *request)
{
    struct watched_call *call = TAILQ_LAST(&watch->running, watched_calls);
    if (!call || call->thread != (pid_t)request->pid)
        return;
    call->has_removed = true;
    settle(watch, call, true);
}

/* That file names the call that a thread sleeps in, or says "running". */
static bool has_returned(struct watched_call *call, int64_t now_ms)
{
    char path[32];
    char expected[64];
    AUTO_BUFFER struct buffer state = {0};
    text_format(path, sizeof path, "/proc/%d/syscall", call->thread);
    text_format(expected, sizeof expected, "%d 0x%" PRIx64 " 0x%" PRIx64 " ", call->data.nr,
                (uint64_t)call->data.args[0], (uint64_t)call->data.args[1]);
    bool is_read = file_read(AT_FDCWD, path, &state);
    if (!is_read && (errno == ENOENT || errno == ESRCH))
        return true;
    if (span_starts_nocase(buffer_span(&state), expected))
        call->seen_ms = now_ms;
    else if (is_read && !span_starts_nocase(buffer_span(&state), "running"))
        return true;
    return now_ms - call->seen_ms > RUNNING_MS;
}

static bool has_session_ended(void *argument, const struct change_command *command)
{
    unsigned session = command->session;
    const struct change_watch *watch = argument;
    char path[32];
    text_format(path, sizeof path, "proc/%u", session);
    return session > 1 && faccessat(watch->root, path, F_OK, 0) < 0;
}

/* The search comes first, so that a write just before the file is closed still shows. */
static void check_opened(struct change_watch *watch)
{
    struct open_writers writers = {.root = watch->root};
    for (struct watched_call *call = TAILQ_FIRST(&watch->opened), *next; call; call = next) {
        next = TAILQ_NEXT(call, link);
        bool is_open = open_writers_find(&writers, call->paths[0], call->thread, &call->writer);
        if (note_effect(watch, call) || !is_open)
            forget(&watch->opened, call);
    }
    open_writers_clear(&writers);
}

int64_t change_watch_catch_up(struct change_watch *watch, int64_t now_ms)
{
    if (now_ms < watch->due_ms)
        return watch->due_ms;
    settle_made(watch);
    for (struct watched_call *call = TAILQ_FIRST(&watch->running), *next; call; call = next) {
        next = TAILQ_NEXT(call, link);
        settle(watch, call, has_returned(call, now_ms));
    }
    check_opened(watch);
    changes_write(&watch->changes, now_ms - TEMPORARY_MS, has_session_ended, watch);
    bool is_watching = !TAILQ_EMPTY(&watch->running) || !TAILQ_EMPTY(&watch->opened);
    if (!is_watching)
        fd_close(&watch->mounts);
    watch->earliest_ms =
        now_ms + SMALLER((time_monotonic_ms() - now_ms) * WORK_PER_PAUSE, LONGEST_PAUSE_MS);
    watch->pause_ms = SMALLER(2 * watch->pause_ms, LONGEST_PAUSE_MS);
    watch->due_ms = is_watching || watch->changes.waiting
                        ? LARGER(now_ms + watch->pause_ms, watch->earliest_ms)
                        : INT64_MAX;
    return watch->due_ms;
}

static bool is_of_call(void *origin, const struct change_command *command)
{
    return change_command_has_origin(command, origin);
}

void change_watch_end_call(struct change_watch *watch, unsigned thread)
{
    struct change_author *server =
        change_authors_find(&watch->authors, watch->violations, thread, time_monotonic_ms());
    watch->due_ms = 0;
    change_watch_catch_up(watch, time_monotonic_ms());
    if (server)
        changes_write(&watch->changes, 0, is_of_call, &server->command.origin);
    change_author_release(server);
}

void change_watch_finish(struct change_watch *watch)
{
    settle_made(watch);
    TAILQ_CONCAT(&watch->opened, &watch->running, link);
    for (struct watched_call *call = TAILQ_FIRST(&watch->opened), *next; call; call = next) {
        next = TAILQ_NEXT(call, link);
        note_effect(watch, call);
        forget(&watch->opened, call);
    }
    fd_close(&watch->mounts);
    change_authors_clear(&watch->authors);
    changes_finish(&watch->changes);
}
