#include "files/hidden_tracked.h"

#include "base/checked_stat.h"
#include "files/git/index.h"
#include "files/git/repository.h"

#include <string.h>

enum {
    MOST_FILES = 500, /* each is a mount */
    MOST_BYTES = 8 << 20,
};

struct search {
    struct file_plan *files;
    struct git_repository repository;
    struct git_objects objects;
    size_t shown, bytes;
    char first_shown[PATH_MAX], first_missing[PATH_MAX];
    struct error *err;
    bool failed;
};

static bool is_hidden(const struct view_entry *entry)
{
    return entry->kind == VIEW_HIDE && entry->rank != RANK_FIXED;
}

static bool can_read_objects(const struct search *search)
{
    const struct view *view = &search->files->view;
    const char *folder = search->repository.common_folder;
    for (size_t i = 0; i < view->count; i++)
        if (view->entries[i]->kind == VIEW_HIDE && path_is_within(view->entries[i]->path, folder))
            return false;
    return view_shows_host(view_at(view, folder));
}

static bool read_staged(struct search *search, const struct git_index_entry *entry,
                        struct buffer *content)
{
    struct git_id id;
    text_hex(id.hex, (const uint8_t *)entry->object.data, entry->object.length);
    return S_ISREG(entry->mode) && search->shown < MOST_FILES &&
           git_objects_read(&search->objects, &id, content) == GIT_BLOB &&
           (search->bytes += buffer_length(content)) <= MOST_BYTES;
}

static void visit(const struct git_index_entry *entry, void *context)
{
    struct search *search = context;
    struct view *view = &search->files->view;
    char path[PATH_MAX];
    char real[PATH_MAX];
    if (search->failed || !path_join(path, search->repository.work_tree, entry->path) ||
        !is_hidden(view_at(view, path)) || !checked_realpath(path, real))
        return;
    AUTO_BUFFER struct buffer content = {0};
    bool is_read =
        !strcmp(path, real) && !checked_is_folder(path) && read_staged(search, entry, &content);
    char *first = is_read ? search->first_shown : search->first_missing;
    if (!first[0])
        text_escape(first, PATH_MAX, entry->path, strlen(entry->path));
    search->shown += is_read;
    struct view_entry cover = {VIEW_HIDE, path, buffer_span(&content), RANK_USER,
                               .stand_in_mode = entry->mode & S_IXUSR ? 0755 : 0644};
    search->failed = is_read && !view_put(view, cover, search->err);
}

static bool add_notices(struct search *search)
{
    struct file_plan *files = search->files;
    return (!search->shown || files->quiet ||
            file_plan_add_notice(
                files,
                text_new(
                    "git tracks %s%s, so the jail sees the staged version and not an empty one",
                    search->first_shown, search->shown > 1 ? " and other hidden files" : ""),
                search->err)) &&
           (!search->first_missing[0] ||
            file_plan_add_notice(files,
                                 text_new("warning: git tracks the hidden %s, and `git commit -a` "
                                          "in the jail would empty or remove it",
                                          search->first_missing),
                                 search->err));
}

static bool show_in_repository(struct search *search)
{
    AUTO_BUFFER struct buffer index = {0};
    if (!can_read_objects(search) || !git_repository_read_index(&search->repository, &index))
        return true;
    git_objects_open(&search->objects, search->repository.common_folder);
    bool is_read = git_index_read(buffer_span(&index), visit, search);
    git_objects_close(&search->objects);
    if (!is_read)
        return file_plan_add_notice(
            search->files,
            text_new("warning: cannot read git's index; if it tracks a hidden file, "
                     "`git commit -a` in the jail would empty that"),
            search->err);
    return !search->failed && add_notices(search);
}

bool hidden_tracked_show_staged(struct file_plan *files, struct error *err)
{
    AUTO_STRINGS struct strings searched = {0};
    for (size_t i = 0, count = files->view.count; i < count; i++) {
        const struct view_entry *entry = files->view.entries[i];
        if (!is_hidden(entry) || !(path_is_within_any(entry->path, &files->trees) ||
                                   path_is_within(entry->path, files->project->workspace)))
            continue;
        struct search search = {.files = files, .err = err};
        if (!git_repository_find(&search.repository, entry->path) ||
            strings_contain(&searched, search.repository.work_tree))
            continue;
        if (!strings_add(&searched, search.repository.work_tree))
            return fail_memory(err);
        if (!show_in_repository(&search))
            return false;
    }
    return true;
}
