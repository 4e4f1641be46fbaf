#include "cli/project_state.h"

#include "base/fd.h"
#include "base/folder.h"
#include "conf/project.h"
#include "files/held/exit.h"
#include "review/read/source.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/file.h>

static bool matches_any(const char *text, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, text, FNM_PATHNAME) != 0)
        patterns++;
    return *patterns;
}

/* The folder's name holds a hash of the path, so a wrong or damaged path is never believed. */
static bool take_workspace(struct project_state *state, struct span path)
{
    char name[NAME_MAX] = "";
    if (text_format(state->workspace, PATH_MAX, "%.*s", (int)path.length, path.data) &&
        state->workspace[0] == '/')
        project_name(state->workspace, name);
    if (strcmp(name, path_basename(state->folder)) != 0)
        state->workspace[0] = '\0';
    return state->workspace[0];
}

static void ignore_line(void *owner, struct place place, bool has_hash)
{
    (void)owner, (void)place, (void)has_hash;
}

/* State from version 0.2.0 has the path only in the start records of its log. */
static void find_workspace_in_log(struct project_state *state)
{
    char path[PATH_MAX];
    struct source *log = path_join(path, state->folder, "audit.log")
                             ? source_open(path, true, &(struct error){0})
                             : NULL;
    for (const struct record *record;
         log && (record = source_next(log, false, (struct skip_listener){ignore_line, NULL}));)
        if (record_is(record, FIELD_OP, "start") &&
            take_workspace(state, span_of(record_text(record, FIELD_PATH, path, sizeof path))))
            break;
    source_free(log);
}

static void find_workspace(struct project_state *state, int folder)
{
    AUTO_BUFFER struct buffer path = {0};
    if (!file_read(folder, PROJECT_PATH_FILE, &path) || !take_workspace(state, buffer_span(&path)))
        find_workspace_in_log(state);
}

/* Each run holds a lock on its file in there. */
static bool has_running_jail(int folder)
{
    AUTO_FOLDER DIR *runs = folder_open(folder, "running");
    for (struct folder_entry entry; folder_next(runs, &entry);) {
        AUTO_CLOSE int fd = openat(dirfd(runs), entry.name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0)
            return true;
    }
    return false;
}

static bool may_have_content(int parent, const char *name)
{
    AUTO_FOLDER DIR *folder = folder_open(parent, name);
    return folder ? folder_next(folder, &(struct folder_entry){0}) : errno != ENOENT;
}

/* Only what is known to be disposable is, so that a new kind of state is safe by default. */
static bool holds_work(int folder, const char *name)
{
    static const char *const disposable[] = {
        PROJECT_PATH_FILE, "trust",        "audit.log*", "violations.log*",
        "*.out",           "*.sb",         "home",       "running",
        "enter",           ".sandy-new-*", NULL,
    };
    return !matches_any(name, disposable) &&
           may_have_content(folder, strcmp(name, "overlay") ? name : "overlay/upper");
}

static bool find_work(struct project_state *state, DIR *folder)
{
    for (struct folder_entry entry; folder_next(folder, &entry);)
        if (strcmp(entry.name, HELD_FOLDER) ? holds_work(dirfd(folder), entry.name)
                                            : held_exit_has_left_work(state->folder)) {
            text_format(state->reason, sizeof state->reason,
                        "changes that never reached the project are in %s", entry.name);
            return true;
        }
    return false;
}

/* An unmounted disk leaves an empty folder behind, or none in a folder of mount points. */
static bool may_be_unmounted(const char *workspace)
{
    static const char *const mount_parents[] = {
        "/",    "/mnt",       "/media",       "/media/*",         "/Volumes",
        "/net", "/run/media", "/run/media/*", "/run/user/*/gvfs", NULL,
    };
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s", workspace);
    while (access(path, F_OK) < 0 && path_to_parent(path))
        continue;
    AUTO_FOLDER DIR *nearest = opendir(path);
    return matches_any(path, mount_parents) ||
           (nearest && !folder_next(nearest, &(struct folder_entry){0}));
}

static void must_stay(struct project_state *state, const char *reason)
{
    state->condition = PROJECT_MUST_STAY;
    text_format(state->reason, sizeof state->reason, "%s", reason);
}

static void examine_gone(struct project_state *state, DIR *folder)
{
    state->condition = PROJECT_NEEDS_FORCE;
    if (has_running_jail(dirfd(folder)))
        must_stay(state, "a jail of it is running");
    else if (find_work(state, folder))
        return;
    else if (may_be_unmounted(state->workspace))
        text_format(state->reason, sizeof state->reason, "its disk may not be mounted");
    else
        state->condition = PROJECT_GONE;
}

void project_state_examine(struct project_state *state, const char *folder)
{
    *state = (struct project_state){.condition = PROJECT_EXISTS};
    text_format(state->folder, sizeof state->folder, "%s", folder);
    AUTO_FOLDER DIR *entries = folder_open(AT_FDCWD, folder);
    if (!entries) {
        must_stay(state, strerror(errno));
        return;
    }
    find_workspace(state, dirfd(entries));
    if (!state->workspace[0])
        must_stay(state, "it does not say which project it belongs to");
    else if (access(state->workspace, F_OK) == 0)
        return;
    else if (errno != ENOENT && errno != ENOTDIR)
        must_stay(state, strerror(errno));
    else
        examine_gone(state, entries);
}

/* What names the project goes last, so that an interrupted `prune` can be run again. */
bool project_state_remove(const struct project_state *state, struct error *err)
{
    static const char *const last[] = {PROJECT_PATH_FILE, "audit.log*", NULL};
    AUTO_FOLDER DIR *folder = folder_open(AT_FDCWD, state->folder);
    for (struct folder_entry entry; folder_next(folder, &entry);)
        if (!matches_any(entry.name, last) && !folder_remove_tree(dirfd(folder), entry.name))
            return fail_errno(err, "cannot remove %s/%s", state->folder, entry.name);
    return folder_remove_tree(AT_FDCWD, state->folder) ||
           fail_errno(err, "cannot remove %s", state->folder);
}
