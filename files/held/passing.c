#include "files/held/passing.h"

#include "base/digest.h"
#include "base/fd.h"
#include "base/folder.h"
#include "files/git/former_remotes.h"
#include "files/git/layout.h"
#include "files/git/merge.h"
#include "files/git/prior_commits.h"
#include "files/git/repository.h"
#include "files/held/host.h"

#include <errno.h>
#include <string.h>

enum {
    SHORT_SEARCH_BYTES = 8 << 20
};

static const char replaced_folder[] = "replaced";

struct history {
    struct git_repository repository;
    struct git_objects objects;
    struct git_id head;
    struct strings tips;
    const struct held_store *store;
};

/* Close it only after a success. */
static bool history_open(struct history *history, const char *path)
{
    history->tips = (struct strings){0};
    if (!git_repository_find(&history->repository, path) ||
        !git_repository_head(&history->repository, &history->head))
        return false;
    git_objects_open(&history->objects, history->repository.common_folder);
    return true;
}

static void history_close(struct history *history)
{
    git_objects_close(&history->objects);
    strings_clear(&history->tips);
}

/* With a .git of its own in a subfolder, the jail could have content pass at another path. */
static void find_prior_commits(struct history *history, const struct project *project)
{
    const struct git_repository *repository = &history->repository;
    char path[PATH_MAX];
    if (path_is_within(project->workspace, repository->work_tree) ||
        (path_join(path, repository->work_tree, ".git") &&
         !strcmp(path, repository->common_folder)) ||
        (git_layout_work_tree(repository->common_folder, path) &&
         !strcmp(path, repository->work_tree)))
        prior_commits_find(project, repository->common_folder, &history->tips);
}

static struct git_file as_git_file(const struct history *history, const struct snapshot_item *item)
{
    struct git_file file = {.mode = S_ISLNK(item->mode)    ? 0120000
                                    : item->mode & S_IXUSR ? 0100755
                                                           : 0100644};
    git_id_compute(GIT_BLOB, item->content, &history->head, &file.id);
    return file;
}

static bool is_stored(struct history *history, const struct snapshot_item *item)
{
    AUTO_BUFFER struct buffer content = {0};
    struct git_file file = as_git_file(history, item);
    return git_objects_read(&history->objects, &file.id, &content) == GIT_BLOB;
}

bool held_passing_is_in_git(const char *path, const struct snapshot_item *file)
{
    struct history history;
    if (!history_open(&history, path))
        return false;
    bool is_in_git = is_stored(&history, file);
    history_close(&history);
    return is_in_git;
}

/* The name under which a version, or with NULL the lack of one, is kept once it is replaced. */
static void name_replaced(const char *path, const struct snapshot_item *item, char *name)
{
    char digest[DIGEST_TEXT_SIZE];
    char mode[16];
    text_format(mode, sizeof mode, "%o ", item ? item->mode & (S_IFMT | S_IXUSR) : 0);
    const struct span parts[] = {
        {path, strlen(path) + 1}, span_of(mode), item ? item->content : span_of("")};
    digest_text(parts, COUNT_OF(parts), digest);
    text_format(name, PATH_MAX, "/%s", digest);
}

/* What a switch has replaced can come back with the next, even if it is newer than any jail. */
static bool was_replaced(const struct history *history, const char *path,
                         const struct snapshot_item *item)
{
    char name[PATH_MAX];
    char kept[PATH_MAX];
    name_replaced(path, item, name);
    return path_join(kept, replaced_folder, name + 1) &&
           faccessat(history->store->folder, kept, F_OK, 0) == 0;
}

static bool keep_replaced(const struct history *history, const char *path,
                          const struct snapshot_item *item)
{
    char name[PATH_MAX];
    name_replaced(path, item, name);
    struct snapshot_item kept = {name, S_IFREG | 0600,
                                 .content = item ? item->content : span_of("")};
    return was_replaced(history, path, item) ||
           snapshot_write(history->store->folder, replaced_folder, &kept, SNAPSHOT_DURABLE);
}

void held_passing_remember(const struct held_store *store, const char *root)
{
    struct history history = {.store = store};
    bool is_open = false;
    AUTO_SNAPSHOT struct snapshot host = {0};
    AUTO_CLOSE int parent = folder_open_parent(AT_FDCWD, root);
    if (parent < 0 || !snapshot_read(&host, parent, path_basename(root)))
        return;
    for (size_t i = 0; i < host.count; i++) {
        const struct snapshot_item *item = &host.items[i];
        char path[PATH_MAX];
        if (S_ISREG(item->mode) && text_format(path, sizeof path, "%s%s", root, item->path) &&
            !was_replaced(&history, path, item) &&
            (is_open || (is_open = history_open(&history, root))) && is_stored(&history, item))
            keep_replaced(&history, path, item);
    }
    if (is_open)
        history_close(&history);
}

static bool is_prior(struct history *history, const char *path, const struct snapshot_item *item)
{
    struct git_file file = as_git_file(history, item);
    return is_stored(history, item) &&
           (was_replaced(history, path, item) ||
            git_history_has(&history->objects, &history->tips,
                            path_relative_to(path, history->repository.work_tree), &file));
}

bool held_passing_is_prior(const struct project *project, const struct held_copy *copy,
                           const struct snapshot_item *file)
{
    struct history history = {.store = copy->store};
    if (!history_open(&history, copy->root))
        return false;
    find_prior_commits(&history, project);
    bool is_found = is_prior(&history, copy->root, file);
    history_close(&history);
    return is_found;
}

/* Some old commit lacks any path, so a removal needs more: it must be that of the branch. */
static bool is_prior_change(struct history *history, const char *path,
                            struct snapshot_change change)
{
    const char *relative = path_relative_to(path, history->repository.work_tree);
    if (change.new)
        return is_prior(history, path, change.new);
    return is_prior(history, path, change.old) &&
           (was_replaced(history, path, NULL) ||
            git_history_lacks(&history->objects, &history->tips, relative, &history->head));
}

/* Out of its held folder, an old symlink could lead to whatever the jail has written since. */
static bool is_link_out(const struct snapshot_item *item)
{
    char target[PATH_MAX];
    if (!item || !S_ISLNK(item->mode))
        return false;
    text_format(target, sizeof target, "%.*s/", (int)item->content.length, item->content.data);
    const char *rest = target;
    for (const char *folder = item->path;
         text_starts_with(rest, "../") && folder[0] && (folder = strchr(folder + 1, '/'));)
        rest += strlen("../");
    return !item->path[0] || target[0] == '/' || strstr(rest, "../");
}

static bool may_pass(const struct held_passing *passing, struct history *history, const char *path,
                     struct snapshot_change change)
{
    char name[PATH_MAX];
    const char *relative = path_relative_to(path, history->repository.work_tree);
    if (is_link_out(change.new) ||
        (passing->index && !held_index_has(passing->index, change.path, change.new)) ||
        !(change.new ? !change.old || is_stored(history, change.old)
                     : git_commit_lacks(&history->objects, &history->head, relative)))
        return false;
    name_replaced(path, change.new, name);
    if (passing->refused && map_get(passing->refused, span_of(name)))
        return false;
    if (is_prior_change(history, path, change))
        return true;
    (void)!(passing->refused && map_add(passing->refused, span_of(name), passing->refused));
    return false;
}

/* The user may have saved the file while the history was searched. */
static bool host_still_has(const struct held_copy *copy, struct snapshot_change change)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s%s", copy->name, change.path);
    AUTO_SNAPSHOT struct snapshot now = {0};
    return (change.path[0] ? snapshot_read(&now, copy->host, path) : held_host_read(copy, &now)) &&
           snapshot_same(snapshot_file(&now, ""), change.old);
}

/* Replacing a name would take the mounts of jails off it. A plain placeholder folder has none. */
static bool can_write(const struct held_passing *passing, const struct held_copy *copy,
                      struct snapshot_change change)
{
    bool is_present = held_host_look(copy) == HOST_PRESENT;
    if (passing->is_alone || change.path[0])
        return passing->is_alone || is_present || held_host_is_placed(copy);
    return change.new &&S_ISREG(change.new->mode) &&
           (is_present ? change.old != NULL : !held_copy_has(copy, HELD_GIT_CONFIG));
}

static unsigned how_to_write(const struct held_passing *passing, const struct held_copy *copy,
                             struct snapshot_change change)
{
    if (passing->is_alone || change.path[0])
        return passing->is_alone ? 0 : HELD_KEEP_TOP;
    return held_host_look(copy) == HOST_PRESENT ? SNAPSHOT_IN_PLACE : HELD_TO_OUTSIDE;
}

static bool pass(const struct held_passing *passing, const struct held_copy *copy, const char *path,
                 struct snapshot_change change)
{
    struct snapshot_item item;
    if (change.new) {
        const mode_t shared = S_IWGRP | S_IWOTH;
        item = *change.new;
        item.mode = (item.mode & ~shared) | S_IRUSR |
                    (change.old ? change.old->mode & item.mode & shared : 0);
        item.modified = (struct timespec){0};
        change.new = &item;
    }
    if (!host_still_has(copy, change) ||
        !held_write_host(copy, change, how_to_write(passing, copy, change)))
        return false;
    recorder_add(&passing->log, &(struct event){.kind = EVENT_FILE,
                                                .verdict = VERDICT_ALLOW,
                                                .op = held_operation(change),
                                                .path = path});
    return true;
}

static bool pass_prior_content(const struct held_passing *passing, const struct held_copy *copy,
                               const struct held_versions *versions)
{
    struct history history = {.store = copy->store};
    if (copy->has_moved || !history_open(&history, copy->root))
        return false;
    find_prior_commits(&history, passing->files->project);
    if (passing->index)
        history.objects.budget.bytes = SHORT_SEARCH_BYTES;
    bool has_passed = false;
    struct snapshot_change change;
    for (size_t at = 0; snapshot_next_change(&versions->base, &versions->jail, &at, &change);) {
        char path[PATH_MAX];
        has_passed |=
            text_format(path, sizeof path, "%s%s", copy->root, change.path) &&
            !protection_match_glob(&passing->files->protection, path, CLASS_LOCKED) &&
            can_write(passing, copy, change) && may_pass(passing, &history, path, change) &&
            keep_replaced(&history, path, change.old) && pass(passing, copy, path, change);
    }
    history_close(&history);
    return has_passed;
}

struct remote_check {
    const struct file_plan *files;
    const char *config;
};

static bool jail_can_replace(const struct file_plan *files, const char *path)
{
    char parent[PATH_MAX];
    text_format(parent, sizeof parent, "%s", path);
    return path_to_parent(parent) && path_is_within_any(parent, &files->trees);
}

static bool has_protected_hooks(const struct file_plan *files, const char *repository)
{
    char hooks[PATH_MAX];
    return (path_join(hooks, repository, "hooks") &&
            protection_covering(&files->protection, hooks)) ||
           (path_join(hooks, repository, ".git/hooks") &&
            protection_covering(&files->protection, hooks));
}

/* A push runs the hooks of the repository there, so no jail may have a say in those. */
static bool accepts_local_remote(const void *context, const char *url)
{
    const struct remote_check *check = context;
    const struct file_plan *files = check->files;
    char path[PATH_MAX];
    char real[PATH_MAX];
    bool is_url = text_starts_with(url, "file://");
    text_format(path, sizeof path, "%s", is_url ? url + strlen("file://") : url);
    if (path[0] != '/' &&
        !(text_ends_with(check->config, "/.git/config") &&
          text_format(path, sizeof path, "%.*s/%s",
                      (int)(strlen(check->config) - strlen("/.git/config")), check->config, url)))
        return false;
    AUTO_STRINGS struct strings links = {0};
    if (url[0] == '~' || (is_url && strchr(url, '%')) ||
        (!path_resolve(path, real, &links) && errno != ENOENT) ||
        path_is_within(real, files->project->state) || path_is_within(real, "/proc"))
        return false;
    for (size_t i = 0; i < links.count; i++)
        if (jail_can_replace(files, links.items[i]) || path_is_within(links.items[i], "/proc"))
            return false;
    /* A folder that ".." leaves again could become a link. */
    for (const char *up = path; (up = strstr(up, "/..")); up++) {
        char left[PATH_MAX];
        text_format(left, sizeof left, "%.*s", (int)(up - path), path);
        path_normalise(left);
        if (jail_can_replace(files, left))
            return false;
    }
    return !path_is_within_any(real, &files->trees) || has_protected_hooks(files, real);
}

static bool accepts_removal(const void *context, const char *remote)
{
    const struct remote_check *check = context;
    return former_remotes_add(check->files->project, check->config, remote);
}

/* It takes git's own lock, so that a git outside neither sees half of this nor undoes it. */
static bool pass_git_settings(const struct held_passing *passing, const struct held_copy *copy,
                              const struct held_versions *versions)
{
    struct snapshot_change change = {"", snapshot_file(&versions->base, ""),
                                     snapshot_file(&versions->jail, "")};
    if (!change.new || !S_ISREG(change.new->mode) || !can_write(passing, copy, change))
        return false;
    struct remote_check check = {passing->files, copy->root};
    /* Jails that are running would not know the remote's name as locked. */
    const struct git_merge_filter filter = {accepts_local_remote, &check,
                                            passing->is_alone && !copy->has_moved ? accepts_removal
                                                                                  : NULL};
    AUTO_BUFFER struct buffer merged = {0};
    struct span base = change.old ? change.old->content : span_of("");
    enum git_merge_result result = git_merge_harmless(base, change.new->content, filter, &merged);
    struct snapshot_item item = {(char *)"", change.old ? change.old->mode : S_IFREG | 0644,
                                 .content = buffer_span(&merged)};
    if (result == GIT_MERGE_FAILED || snapshot_same(&item, change.old) ||
        (!change.old && !item.content.length))
        return false;
    char lock[NAME_MAX + 1];
    if (!text_format(lock, sizeof lock, "%s.lock", copy->name) ||
        !file_create(copy->host, lock, 0600, span_of("")))
        return false;
    bool has_passed =
        pass(passing, copy, copy->root, (struct snapshot_change){"", change.old, &item});
    if (has_passed && result == GIT_MERGE_WHOLE)
        (void)!held_write_jail(copy, (struct snapshot_change){"", change.new, &item});
    unlinkat(copy->host, lock, 0);
    return has_passed;
}

bool held_passing_try(const struct held_passing *passing, const struct held_copy *copy,
                      const struct held_versions *versions)
{
    return strings_contain(&passing->files->protection.git_configs, copy->root)
               ? pass_git_settings(passing, copy, versions)
               : pass_prior_content(passing, copy, versions);
}
