#include "jail/linux/notify/read_calls.h"

#include "conf/config.h"
#include "jail/linux/notified_call.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    MOST_REMEMBERED = 500000 /* beyond these, a file is counted each time that it is read */
};

void read_calls_begin(struct read_calls *reads, const struct violations *violations)
{
    const struct file_plan *files = violations->files;
    *reads = (struct read_calls){
        .quota = quota_new(violations->log, files->records.log_bytes, files->project->workspace,
                           "many files have been read, so further ones may only be counted")};
}

static bool is_systems(const struct file_plan *files, const char *path)
{
    static const char *const folders[] = {
        "/bin",   "/dev",       "/etc", "/gnu/store", "/lib",         "/lib32",
        "/lib64", "/nix/store", "/opt", "/proc",      "/run/systemd", "/sbin",
        "/snap",  "/sys",       "/usr", "/var/cache", TRUST_FOLDER};
    if (path_is_within(path, files->project->workspace) || path_is_within_any(path, &files->trees))
        return false;
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (path_is_within(path, folders[i]))
            return !path_is_within(files->project->home, folders[i]) ||
                   !path_is_within(path, files->project->home);
    return false;
}

/* Only what the user could have read counts, since programs look for many files that nobody has. */
static bool is_hidden(const struct file_plan *files, const struct view_entry *holder,
                      const struct attempt *attempt)
{
    bool is_covered = holder->kind == VIEW_HIDE && !holder->stand_in_mode;
    bool is_left_out = !attempt->existing && holder->kind == VIEW_SCRATCH &&
                       (file_plan_is_closed(files, holder) || holder->is_private_home ||
                        path_is_within(files->project->home, holder->path));
    return (is_covered || is_left_out) && access(attempt->path, R_OK) == 0;
}

static bool is_new(struct read_calls *reads, const char *path)
{
    uint64_t hash = map_hash(span_of(path));
    struct span key = {(const char *)&hash, sizeof hash};
    if (map_get(&reads->seen, key))
        return false;
    (void)!(reads->seen.count < MOST_REMEMBERED && map_add(&reads->seen, key, reads));
    return true;
}

/* `holder` is NULL if only the command hides it. The supervisor folds repeats. */
static void record_denial(const struct violations *violations, const struct view_entry *holder,
                          struct event event)
{
    char fix[PATH_MAX] = "";
    char quoted[PATH_MAX];
    bool is_admins = file_plan_is_admins(violations->files, event.path);
    if (!is_admins && holder && holder->rank <= RANK_LEVEL)
        text_format(
            fix, sizeof fix, "--read %s",
            text_shell_quote(quoted, sizeof quoted,
                             path_relative_to(event.path, violations->files->project->directory)));
    event.verdict = VERDICT_DENY;
    event.reason = "hidden";
    event.detail = is_admins ? ADMIN_POLICY_FILE " forbids it"
                   : holder  ? "it is hidden"
                             : "this command's --hide names it";
    event.fix = fix;
    recorder_add(&violations->log, &event);
}

void read_calls_hear(struct read_calls *reads, const struct reported_call *reported,
                     const struct narrowed *narrowed)
{
    const struct file_plan *files = reported->violations->files;
    uint64_t flags = call_paths_open_request(reported).flags;
    struct call_path found;
    if ((flags & O_ACCMODE) == O_WRONLY || flags & (O_PATH | O_TRUNC) ||
        !call_paths_find(reported, 0, !(flags & O_NOFOLLOW), &found))
        return;
    const char *path = found.attempt.path;
    const struct view_entry *holder = view_at(&files->view, path);
    bool is_jails_denial = is_hidden(files, holder, &found.attempt);
    bool is_denied =
        is_jails_denial || (narrowed && narrowed_find(narrowed, NARROWED_HIDE, path, false) &&
                            access(path, R_OK) == 0);
    if (!is_denied && (!S_ISREG(found.attempt.existing) || flags & O_DIRECTORY ||
                       is_systems(files, path) || faccessat(reported->root, path + 1, R_OK, 0) < 0))
        return;
    if (!is_denied && !is_new(reads, path))
        return;
    struct process who;
    thread_identify((pid_t)reported->request->pid, &who, &(mode_t){0});
    struct event event = {EVENT_READ,     VERDICT_ALLOW,    "read",        .path = path,
                          .pid = who.pid, .ppid = who.ppid, .exe = who.exe};
    if (is_denied)
        record_denial(reported->violations, is_jails_denial ? holder : NULL, event);
    else
        quota_add_file(&reads->quota, &event);
}

void read_calls_finish(struct read_calls *reads)
{
    quota_write_counts(&reads->quota, true);
    quota_clear(&reads->quota);
    map_clear(&reads->seen, NULL);
}
