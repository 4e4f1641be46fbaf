#include "files/agent/login.h"

#include "base/fd.h"
#include "base/folder.h"

#include <errno.h>
#include <string.h>

static const char login_keys[] = "login-keys";
static const char link_name[] = "login";
static const char running_name[] = "running";

enum moment {
    BEFORE_RUN,
    DURING_RUN, /* or after one that was killed */
    AFTER_RUN,
};

static bool write_link(int dir, const char *name, const char *target)
{
    struct snapshot_item link = {(char *)"", S_IFLNK, .content = span_of(target)};
    return snapshot_write(dir, name, &link, 0);
}

/* Of two logins, the later is kept: refreshing a token makes the earlier one invalid. */
static bool share_file(int own, int shared, const char *name, const struct stat *status)
{
    struct stat rival;
    if (fstatat(shared, name, &rival, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(rival.st_mode) &&
        time_is_before(status->st_mtim, rival.st_mtim))
        return true;
    AUTO_SNAPSHOT struct snapshot login = {0};
    if (!snapshot_read(&login, own, name))
        return errno == EFBIG || errno == EACCES; /* that is no login */
    const struct snapshot_item *file = snapshot_file(&login, "");
    return !file || snapshot_write(shared, name, file, SNAPSHOT_DURABLE) ||
           (errno == EISDIR && folder_remove_tree(shared, name) &&
            snapshot_write(shared, name, file, SNAPSHOT_DURABLE));
}

static bool settle_file(int own, int shared, const char *name, const char *target,
                        enum moment moment)
{
    char link[PATH_MAX];
    struct stat status = {0};
    if (!path_join(link, target, name) ||
        (fstatat(own, name, &status, AT_SYMLINK_NOFOLLOW) < 0 && errno != ENOENT))
        return false;
    /* The agent may be about to fill a file that is missing or empty. */
    if (moment == DURING_RUN && (!S_ISREG(status.st_mode) || !status.st_size))
        return true;
    return (!S_ISREG(status.st_mode) || share_file(own, shared, name, &status)) &&
           (!S_ISDIR(status.st_mode) || folder_remove_tree(own, name)) &&
           (status.st_mode || moment != AFTER_RUN || folder_remove_tree(shared, name)) &&
           write_link(own, name, link);
}

static bool settle_files(const struct agent_store *store, enum moment moment)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(store->folder, link_name, target, sizeof target - 1);
    if (length < 0)
        return false;
    target[length] = '\0';
    AUTO_CLOSE int shared = agent_store_enter(store->logins, AGENT_FILES);
    for (size_t i = 0; shared >= 0 && store->agent->folders[i].in_home; i++) {
        AUTO_CLOSE int own = agent_store_enter_jails(store, i);
        if (own < 0)
            return false;
        const char *list = store->agent->folders[i].logins;
        for (char name[PATH_MAX]; agent_list_next(&list, name);)
            if (!settle_file(own, shared, name, target, moment))
                return false;
    }
    return shared >= 0;
}

/* Only the login's keys are ever read from the jail's file, so no setting reaches other projects.
 */
static bool exchange_keys(const struct agent_store *store, int top, json_t *own, enum moment moment)
{
    const struct agent_keys *keys = &store->agent->keys;
    json_auto_t *base = agent_store_read_json(store->folder, login_keys);
    json_auto_t *shared = agent_store_read_json(store->logins, AGENT_SHARED_KEYS);
    json_auto_t *present = json_edit_pick(own, keys->login, "/");
    if (!base || !shared || !present)
        return false;
    /* A new project's keys come from the user's settings, and yield to a login in a jail. */
    bool is_new = moment == BEFORE_RUN && (!json_object_size(base) || !json_object_size(present));
    if (is_new ? json_object_update_missing(shared, present) < 0
               : !json_edit_apply(shared, &(struct json_change){base, present, false}))
        return false;
    json_t *next =
        moment == DURING_RUN ? present : shared; /* a running agent's file is left alone */
    return agent_store_write_json(store->logins, AGENT_SHARED_KEYS, shared) &&
           (json_equal(present, next) ||
            (json_edit_apply(own, &(struct json_change){present, next, false}) &&
             agent_store_write_json(top, keys->name, own))) &&
           agent_store_write_json(store->folder, login_keys, next);
}

/* A file that is no plain JSON, as with comments, is the agent's to read or to complain of. */
static bool settle_keys(const struct agent_store *store, enum moment moment)
{
    if (!store->agent->keys.login)
        return true;
    AUTO_CLOSE int top = agent_store_enter_jails(store, 0);
    json_auto_t *own = top < 0 ? NULL : agent_store_read_json(top, store->agent->keys.name);
    return own ? exchange_keys(store, top, own, moment) : top >= 0 && errno != ENOMEM;
}

static bool settle(const struct agent_store *store, enum moment moment)
{
    return settle_files(store, moment) && settle_keys(store, moment);
}

/* A user who has just logged in there will expect it here. What fails is left to that project. */
static void collect_from_running(const struct agent_store *store, int running)
{
    AUTO_FOLDER DIR *listing = folder_open(running, ".");
    for (struct folder_entry entry; folder_next(listing, &entry);) {
        struct agent_store other = *store;
        other.folder = openat(running, entry.name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (other.folder >= 0)
            (void)!settle(&other, DURING_RUN);
        else if (errno == ENOENT)
            unlinkat(running, entry.name, 0);
        fd_close(&other.folder);
    }
}

bool agent_login_link(const struct agent_store *store, const char *target)
{
    char own[PATH_MAX];
    AUTO_CLOSE int running = agent_store_enter(store->logins, running_name);
    if (running < 0 || !agent_store_path(store->project, store->agent, own))
        return false;
    collect_from_running(store, running);
    return write_link(store->folder, link_name, target) && settle(store, BEFORE_RUN) &&
           write_link(running, path_basename(store->project->folder), own);
}

bool agent_login_share(const struct agent_store *store)
{
    AUTO_CLOSE int running = agent_store_enter(store->logins, running_name);
    return running >= 0 && settle(store, AFTER_RUN) &&
           folder_remove_tree(running, path_basename(store->project->folder));
}
