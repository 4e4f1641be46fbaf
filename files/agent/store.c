#include "files/agent/store.h"

#include "base/fd.h"
#include "base/folder.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>

enum {
    MOST_JSON_BYTES = 64 << 20 /* some versions of Claude Code keep pasted images there */
};

bool agent_store_path(const struct project *project, const struct agent *agent, char *path)
{
    return path_join(path, project->folder, AGENT_STORES) && path_append(path, agent->name);
}

bool agent_store_logins_path(const struct project *project, const struct agent *agent, char *path)
{
    return path_join(path, project->state, "logins") && path_append(path, agent->name);
}

static int make_and_open(const char *path, struct error *err)
{
    if (!path_make_folders(path, 0700, err))
        return -1;
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        error_set_errno(err, "cannot open %s", path);
    return fd;
}

bool agent_store_open(struct agent_store *store, const struct project *project,
                      const struct agent *agent, struct error *err)
{
    char own[PATH_MAX];
    char logins[PATH_MAX];
    *store = (struct agent_store){agent, project, -1, -1};
    if (!agent_store_path(project, agent, own) || !agent_store_logins_path(project, agent, logins))
        return fail(err, "the path of the state folder is too long");
    if ((store->logins = make_and_open(logins, err)) < 0)
        return false;
    while (flock(store->logins, LOCK_EX) < 0)
        if (errno != EINTR)
            return fail_errno(err, "cannot lock %s", logins);
    return (store->folder = make_and_open(own, err)) >= 0;
}

void agent_store_unlock(const struct agent_store *store)
{
    flock(store->logins, LOCK_UN);
}

void agent_store_close(struct agent_store *store)
{
    fd_close(&store->folder);
    fd_close(&store->logins);
}

static int enter_one(int dir, const char *name)
{
    struct stat status;
    bool exists = fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
    bool is_folder = exists && S_ISDIR(status.st_mode);
    if ((exists && !is_folder && unlinkat(dir, name, 0) < 0) ||
        (!is_folder && mkdirat(dir, name, 0700) < 0 && errno != EEXIST) ||
        (is_folder && (status.st_mode & S_IRWXU) != S_IRWXU &&
         fchmodat(dir, name, 0700, AT_SYMLINK_NOFOLLOW) < 0))
        return -1;
    return openat(dir, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

int agent_store_enter(int dir, const char *path)
{
    int at = fcntl(dir, F_DUPFD_CLOEXEC, 0);
    struct span word;
    for (struct span rest = span_of(path); at >= 0 && span_next_word(&rest, "/", &word);) {
        char name[NAME_MAX + 2];
        text_format(name, sizeof name, "%.*s", (int)word.length, word.data);
        AUTO_CLOSE int parent = at;
        at = enter_one(parent, name);
    }
    /* As a folder, it would fail every write there. */
    struct stat status;
    if (at >= 0 && fstatat(at, SNAPSHOT_TEMPORARY_NAME, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISDIR(status.st_mode))
        (void)!folder_remove_tree(at, SNAPSHOT_TEMPORARY_NAME);
    return at;
}

int agent_store_enter_jails(const struct agent_store *store, size_t folder)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, AGENT_FILES "/%s", store->agent->folders[folder].in_home);
    return agent_store_enter(store->folder, path);
}

int agent_store_enter_base(const struct agent_store *store, const char *kind, size_t folder)
{
    char path[32];
    text_format(path, sizeof path, "%s/%zu", kind, folder);
    return agent_store_enter(store->folder, path);
}

void agent_store_drop_state(struct snapshot *snapshot, const struct agent_folder *folder,
                            const char *name)
{
    size_t kept = 0;
    for (size_t i = 0; i < snapshot->count; i++) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "%s%s", name, snapshot->items[i].path);
        if (agent_list_covers(folder->state, path))
            free(snapshot->items[i].path);
        else
            snapshot->items[kept++] = snapshot->items[i];
    }
    snapshot->count = kept;
}

json_t *agent_store_read_json(int dir, const char *name)
{
    AUTO_BUFFER struct buffer text = {.limit = MOST_JSON_BYTES};
    AUTO_CLOSE int fd = folder_open_file(dir, name);
    if (fd < 0 ? errno != ENOENT : !fd_read_all(fd, &text))
        return NULL;
    errno = 0;
    json_t *document = json_edit_parse(buffer_span(&text));
    errno = errno == ENOMEM ? ENOMEM : EINVAL;
    return document;
}

bool agent_store_write_json(int dir, const char *name, const json_t *document)
{
    json_auto_t *present = agent_store_read_json(dir, name);
    if (json_equal(present, document))
        return true;
    char *text = json_edit_print(document);
    errno = ENOMEM;
    bool is_written = text && snapshot_write(dir, name,
                                             &(struct snapshot_item){(char *)"", S_IFREG | 0600,
                                                                     .content = span_of(text)},
                                             SNAPSHOT_DURABLE);
    free(text);
    return is_written;
}
