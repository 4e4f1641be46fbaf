#include "files/sweep/repository.h"

#include "base/atomic_file.h"
#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/folder.h"
#include "files/git/config.h"
#include "files/git/keys.h"
#include "files/git/layout.h"

#include <errno.h>
#include <string.h>

/* No mount guards the other name, and no call that writes through it names this file. */
static const char has_other_name[] = "a later run could change it through a hard link";

struct repository {
    struct sweep *sweep;
    int dir;
    char path[PATH_MAX];
    bool is_complete;
    enum author maker; /* who turned the folder into a repository; the user if it was one before */
    struct span users_own;   /* the configuration as it was before the jail changed it */
    struct span users_later; /* what the user has added since */
};

static bool is_made_in_run(const struct sweep *sweep, int dir, const char *name)
{
    struct timespec birth;
    return system_birth_time(dir, name, &birth) ? !time_is_before(birth, sweep->since)
                                                : sweep_is_fresh(sweep, dir, name);
}

static enum author find_maker(const struct sweep *sweep, int dir)
{
    static const char *const signs[] = {"objects", "refs", "HEAD", "commondir"};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        const struct name_request *request = authorship_find(sweep->authorship, dir, signs[i]);
        if (request && request->was_absent)
            return AUTHOR_JAIL;
    }
    if (sweep->authorship && sweep->authorship->hears_calls && !sweep->authorship->has_gaps)
        return AUTHOR_USER;
    bool is_new = is_made_in_run(sweep, dir, ".") || is_made_in_run(sweep, dir, "objects") ||
                  is_made_in_run(sweep, dir, "refs");
    return !is_new ? AUTHOR_USER : sweep->authorship ? AUTHOR_UNKNOWN : AUTHOR_JAIL;
}

static bool resolve_from(const char *folder, const char *value, char *real)
{
    char named[PATH_MAX];
    return (value[0] == '/' ? text_format(named, sizeof named, "%s", value)
                            : path_join(named, folder, value)) &&
           (path_resolve(named, real, NULL) || errno == ENOENT || errno == ENOTDIR);
}

/* A checkout writes there, so it must be a tree that belongs to this repository, as a submodule's
 * does. */
static bool is_own_work_tree(const struct repository *repository, const char *value)
{
    char tree[PATH_MAX];
    char back[PATH_MAX];
    return resolve_from(repository->path, value, tree) &&
           git_layout_redirection(tree, ".git", back) && !strcmp(back, repository->path);
}

/* A push runs the hooks there. The jail can leave some in its layers, which are not swept. */
static bool is_safe_local_remote(const struct repository *repository, const char *value)
{
    const struct project *project = repository->sweep->quarantine->project;
    char base[PATH_MAX];
    char real[PATH_MAX];
    value += text_starts_with(value, "file://") ? strlen("file://") : 0;
    text_format(base, sizeof base, "%s", repository->path);
    bool is_safe = value[0] != '~' && !strchr(value, '%');
    for (int level = 0; is_safe && level < 2; level++, path_to_parent(base))
        is_safe = resolve_from(base, value, real) && !path_is_within(real, project->state);
    return is_safe;
}

static bool are_equal(struct span a, struct span b)
{
    return a.length == b.length && !memcmp(a.data, b.data, a.length);
}

/* A line that goes on in the next would take in whatever the jail has put there. */
static bool is_among(struct span rest, const struct git_setting *setting)
{
    struct span line = span_trim(setting->line);
    for (struct git_setting own = {0};
         line.data[line.length - 1] != '\\' && git_config_next(&rest, &own);)
        if (are_equal(own.header, setting->header) && are_equal(span_trim(own.line), line))
            return true;
    return false;
}

static bool may_stay(const struct git_setting *setting, const void *context)
{
    const struct repository *repository = context;
    if (is_among(repository->users_own, setting) || is_among(repository->users_later, setting))
        return true;
    if (!setting->is_plain)
        return false;
    switch (git_key_classify(setting->section, setting->key, setting->value)) {
    case GIT_KEY_HARMLESS:
        return true;
    case GIT_KEY_WORK_TREE:
        return is_own_work_tree(context, setting->value);
    case GIT_KEY_LOCAL_REMOTE:
    case GIT_KEY_REMOTE_NAME:
        return is_safe_local_remote(context, setting->value);
    default:
        return false;
    }
}

/* Files that were moved into a new repository keep their old times, and were asked for by other
 * names. */
static bool find_author(const struct repository *repository, int dir, const char *path,
                        enum author folders, enum author *author)
{
    if (!sweep_is_suspect(repository->sweep, dir, path, folders != AUTHOR_USER))
        return false;
    enum author own = authorship_judge(repository->sweep->authorship, dir, path_basename(path));
    *author = LARGER(own, folders);
    return true;
}

static void find_users_settings(struct repository *repository, const char *name)
{
    struct authorship *authorship = repository->sweep->authorship;
    const struct name_request *request = authorship_find(authorship, repository->dir, name);
    repository->users_own = request && repository->maker == AUTHOR_USER
                                ? buffer_span(&request->users_own)
                                : span_of("");
    if (request && authorship_judge_by_time(authorship, repository->dir, name) == AUTHOR_USER)
        config_edits_look(&authorship->edits, repository->dir, name);
    repository->users_later =
        request ? config_edits_by_user(&authorship->edits, repository->dir, name) : span_of("");
}

/* A race could have passed them off as the user's. */
static void name_later_settings(const struct repository *repository, const char *path)
{
    AUTO_BUFFER struct buffer harmless = {0};
    char keys[256];
    char what[400];
    struct repository alone = *repository;
    alone.users_later = span_of("");
    if (!git_config_filter(repository->users_later, may_stay, &alone, &harmless, keys, sizeof keys))
        return;
    text_format(what, sizeof what, "the command was not seen to set %s; look unless you did, in",
                keys);
    sweep_list(repository->sweep, "kept", path, what);
}

static void check_config(struct repository *repository, const char *name)
{
    struct sweep *sweep = repository->sweep;
    AUTO_BUFFER struct buffer original = {0};
    AUTO_BUFFER struct buffer kept = {0};
    char path[PATH_MAX];
    char keys[256] = "unreadable lines";
    char why[400];
    struct stat status;
    enum author author;
    if (!path_join(path, repository->path, name) ||
        !find_author(repository, repository->dir, path, repository->maker, &author) ||
        checked_lstat_at(repository->dir, name, &status) < 0 || S_ISDIR(status.st_mode))
        return;
    find_users_settings(repository, name);
    name_later_settings(repository, path);
    bool is_harmless =
        S_ISREG(status.st_mode) && file_read(repository->dir, name, &original) &&
        !git_config_filter(buffer_span(&original), may_stay, repository, &kept, keys, sizeof keys);
    if (is_harmless && status.st_nlink == 1)
        return;
    text_format(why, sizeof why,
                "git could run a program because of it; the copy in its place lacks %s", keys);
    if (sweep_remove(sweep, repository->dir, path, author, is_harmless ? has_other_name : why) &&
        !atomic_file_write(repository->dir, name, (status.st_mode & 0066) | 0600,
                           buffer_span(&kept)))
        notice("cannot write that copy: %s", strerror(errno));
}

/* One that cannot run yet needs only a change of mode. But `objects`, `refs` and `hooks` are common
 * names. */
static bool may_be_hook(const struct repository *repository, int hooks, struct folder_entry entry)
{
    return !text_ends_with(entry.name, ".sample") && !strstr(entry.name, ".moved-aside-") &&
           (entry.type == DT_LNK ||
            (entry.type == DT_REG && (checked_access_at(hooks, entry.name, X_OK) == 0 ||
                                      (repository->is_complete && !strchr(entry.name, '.')))));
}

static void check_hooks(const struct repository *repository)
{
    static const char why[] = "git would run it outside the jail";
    struct sweep *sweep = repository->sweep;
    char path[PATH_MAX];
    enum author author;
    if (!path_join(path, repository->path, "hooks"))
        return;
    AUTO_FOLDER DIR *hooks = folder_open(repository->dir, "hooks");
    if (!hooks && find_author(repository, repository->dir, path, repository->maker, &author))
        sweep_remove(sweep, repository->dir, path, author, why);
    const struct name_request *request =
        authorship_find(sweep->authorship, repository->dir, "hooks");
    enum author folders = request && request->is_moved_in ? AUTHOR_JAIL : repository->maker;
    size_t length = strlen(path);
    for (struct folder_entry entry; hooks && folder_next(hooks, &entry); path[length] = '\0')
        if (may_be_hook(repository, dirfd(hooks), entry) && path_append(path, entry.name) &&
            find_author(repository, dirfd(hooks), path, folders, &author))
            sweep_remove(sweep, dirfd(hooks), path, author, why);
}

void sweep_repository(struct sweep *sweep, int dir, const char *path, bool is_complete)
{
    struct repository repository = {sweep, dir, .is_complete = is_complete,
                                    .maker = is_complete ? find_maker(sweep, dir) : AUTHOR_USER};
    text_format(repository.path, sizeof repository.path, "%s", path);
    check_config(&repository, "config");
    check_config(&repository, "config.worktree");
    check_hooks(&repository);
}

/* A repository outside the swept trees, such as one in the home layer, would keep its hooks. */
void sweep_redirection(struct sweep *sweep, int dir, const char *folder, const char *name)
{
    char path[PATH_MAX];
    char target[PATH_MAX];
    struct stat status;
    if (!path_join(path, folder, name) || !sweep_is_suspect(sweep, dir, path, false) ||
        checked_lstat_at(dir, name, &status) < 0)
        return;
    /* Build tools leave an empty one, to end git's search. */
    bool is_harmless = !status.st_size || (git_layout_redirection(folder, name, target) &&
                                           path_is_within_any(target, &sweep->trees->now));
    if (!is_harmless || (S_ISREG(status.st_mode) && status.st_nlink > 1))
        sweep_remove(sweep, dir, path, authorship_judge(sweep->authorship, dir, name),
                     is_harmless ? has_other_name
                                 : "it may send git to a folder outside the writable trees");
}
