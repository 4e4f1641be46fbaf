#include "files/sweep.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/folder.h"
#include "files/git_config.h"
#include "files/git_layout.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_LISTED = 10,
    LONGEST_FOLDER = PATH_MAX - 2 * NAME_MAX, /* leaves room for the path of any hook in it */
};

/* By the change time, which no program can set back. */
static bool is_fresh(const struct sweep *sweep, int dir, const char *name)
{
    struct stat status;
    return checked_lstat_at(dir, name, &status) == 0 &&
           !time_is_before(status.st_ctim, sweep->since);
}

static bool is_newborn(const struct sweep *sweep, int dir, const char *name)
{
    struct timespec birth;
    return system_birth_time(dir, name, &birth) ? !time_is_before(birth, sweep->since)
                                                : is_fresh(sweep, dir, name);
}

static void list(struct sweep *sweep, const char *op, const char *path, const char *what)
{
    char shown[PATH_MAX];
    if (sweep->listed++ < MOST_LISTED && !sweep->quiet)
        notice("%s %s", what, text_escape(shown, sizeof shown, path, strlen(path)));
    recorder_add(
        &sweep->quarantine->log,
        &(struct event){.kind = EVENT_FILE, .verdict = VERDICT_ALLOW, .op = op, .path = path});
}

/* Whether the entry that `path` ends in is new, and not the user's own concern. */
static bool is_suspect(const struct sweep *sweep, int dir, const char *path, bool all_fresh)
{
    struct stat status;
    return checked_lstat_at(dir, path_basename(path), &status) == 0 &&
           (all_fresh || (!time_is_before(status.st_ctim, sweep->since) &&
                          !protection_covering(sweep->protection, path))) &&
           !protection_is_lifted(sweep->protection, path);
}

static void disarm_config(struct sweep *sweep, int dir, const char *path)
{
    const char *name = path_basename(path);
    AUTO_BUFFER struct buffer original = {0};
    AUTO_BUFFER struct buffer kept = {0};
    struct stat status;
    char keys[256] = "unreadable lines";
    if (checked_lstat_at(dir, name, &status) < 0 || S_ISDIR(status.st_mode))
        return;
    if (S_ISREG(status.st_mode) && file_read(dir, name, &original) &&
        !git_config_keep_harmless(buffer_span(&original), &kept, keys, sizeof keys))
        return;
    char why[400];
    text_format(why, sizeof why,
                "git could run a program because of it; the copy in its place lacks %s", keys);
    if (!quarantine_move(sweep->quarantine, dir, path, why))
        return;
    AUTO_CLOSE int fd = openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0 || !fd_write_all(fd, buffer_span(&kept).data, buffer_length(&kept)))
        notice("cannot write that copy: %s", strerror(errno));
}

static void disarm_hooks(struct sweep *sweep, int dir, char *path, bool all_fresh)
{
    static const char why[] = "git would run it outside the jail";
    AUTO_FOLDER DIR *hooks = folder_open(dir, "hooks");
    if (!hooks && is_suspect(sweep, dir, path, all_fresh))
        quarantine_move(sweep->quarantine, dir, path, why);
    if (!hooks)
        return;
    size_t length = strlen(path);
    for (struct folder_entry entry; folder_next(hooks, &entry); path[length] = '\0')
        if (!text_ends_with(entry.name, ".sample") && !strstr(entry.name, ".moved-aside-") &&
            (entry.type == DT_LNK ||
             (entry.type == DT_REG && checked_access_at(dirfd(hooks), entry.name, X_OK) == 0)) &&
            path_append(path, entry.name) && is_suspect(sweep, dirfd(hooks), path, all_fresh))
            quarantine_move(sweep->quarantine, dirfd(hooks), path, why);
}

static void disarm_repository(struct sweep *sweep, int dir, char *path, bool is_complete)
{
    static const char *const configs[] = {"config", "config.worktree"};
    /* Files that were moved into a new repository keep their old times. */
    bool all_fresh =
        is_complete && (is_newborn(sweep, dir, ".") || is_newborn(sweep, dir, "objects") ||
                        is_newborn(sweep, dir, "refs"));
    size_t length = strlen(path);
    for (size_t i = 0; i < COUNT_OF(configs); i++, path[length] = '\0')
        if (path_append(path, configs[i]) && is_suspect(sweep, dir, path, all_fresh))
            disarm_config(sweep, dir, path);
    if (path_append(path, "hooks"))
        disarm_hooks(sweep, dir, path, all_fresh);
    path[length] = '\0';
}

/* Git needs no right to list a folder, so one that the workload closed is opened again. */
static DIR *open_by_force(struct sweep *sweep, int parent, const char *name, const char *path)
{
    struct stat status;
    if (checked_access_at(parent, name, R_OK | X_OK) < 0 && is_fresh(sweep, parent, name) &&
        checked_lstat_at(parent, name, &status) == 0 && S_ISDIR(status.st_mode) &&
        !checked_note(fchmodat(parent, name, (status.st_mode & ALLPERMS) | S_IRUSR | S_IXUSR, 0) ==
                      0))
        return NULL; /* another user's, so not the workload's */
    bool is_too_deep = strlen(path) > LONGEST_FOLDER;
    DIR *folder = is_too_deep ? NULL : folder_open(parent, name);
    if (is_too_deep || (!folder && errno != EACCES && errno != ENOENT && errno != ENOTDIR)) {
        list(sweep, "unchecked", path, "warning: cannot check for repositories in");
        sweep->quarantine->failed = true;
    }
    return folder;
}

/* A repository outside the swept trees, such as one in the home layer, would stay armed. */
static void check_redirection(struct sweep *sweep, int dir, const char *folder, const char *name)
{
    char path[PATH_MAX];
    char target[PATH_MAX];
    if (path_join(path, folder, name) && is_suspect(sweep, dir, path, false) &&
        git_layout_redirection(folder, name, target) && !path_is_within_any(target, sweep->trees))
        quarantine_move(sweep->quarantine, dir, path,
                        "it sends git to a folder outside the writable trees");
}

static void sweep_folder(struct sweep *sweep, int parent, const char *name, char *path)
{
    AUTO_FOLDER DIR *folder = open_by_force(sweep, parent, name, path);
    unsigned signs = 0;
    size_t length = strlen(path);
    for (struct folder_entry entry; folder_next(folder, &entry); path[length] = '\0') {
        signs |= git_layout_sign(entry.name);
        if (entry.type != DT_DIR &&
            (!strcmp(entry.name, ".git") || !strcmp(entry.name, "commondir")))
            check_redirection(sweep, dirfd(folder), path, entry.name);
        bool may_be_protected = entry.name[0] == '.' || name[0] == '.';
        if ((entry.type != DT_DIR && !may_be_protected) || !path_append(path, entry.name))
            continue;
        if (may_be_protected && protection_knows_name(path) &&
            is_suspect(sweep, dirfd(folder), path, false))
            list(sweep, "create", path, "programs outside the jail may obey the new");
        if (entry.type == DT_DIR)
            sweep_folder(sweep, dirfd(folder), entry.name, path);
    }
    if (folder && ((signs & GIT_SIGNS_OF_STORE) == GIT_SIGNS_OF_STORE || !strcmp(name, ".git")))
        disarm_repository(sweep, dirfd(folder), path, signs == GIT_SIGNS_OF_REPOSITORY);
}

void sweep_tree(struct sweep *sweep, const char *tree)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s", tree);
    sweep_folder(sweep, AT_FDCWD, tree, path);
}

static void list_fresh(struct sweep *sweep, int parent, const char *name, char *path)
{
    if (is_fresh(sweep, parent, name))
        list(sweep, "write", path, "changed under --unprotect:");
    AUTO_FOLDER DIR *folder = folder_open(parent, name);
    size_t length = strlen(path);
    for (struct folder_entry entry; folder_next(folder, &entry); path[length] = '\0')
        if (path_append(path, entry.name))
            list_fresh(sweep, dirfd(folder), entry.name, path);
}

void sweep_list_changes(struct sweep *sweep, const char *path, bool existed)
{
    char copy[PATH_MAX];
    text_format(copy, sizeof copy, "%s", path);
    if (existed && checked_lstat(path, &(struct stat){0}) < 0)
        list(sweep, "remove", path, "removed under --unprotect:");
    list_fresh(sweep, AT_FDCWD, path, copy);
}

void sweep_finish(const struct sweep *sweep)
{
    if (sweep->listed > MOST_LISTED && !sweep->quiet)
        notice("and %zu more, in %s", sweep->listed - MOST_LISTED, sweep->quarantine->log.log_path);
}
