#include "files/held/excludes.h"

#include "base/fd.h"
#include "base/folder.h"
#include "files/apply/snapshot.h"
#include "files/git/repository.h"

#include <errno.h>
#include <string.h>

static bool locate(const char *root, struct git_repository *repository, char *exclude)
{
    return git_repository_find(repository, root) &&
           path_join(exclude, repository->common_folder, "info/exclude");
}

static void name_source(const char *exclude, char *source)
{
    char key[NAME_MAX];
    project_name(exclude, key);
    text_format(source, PATH_MAX, HELD_EXCLUDES "/%s", key);
}

static void add_patterns(const struct strings *removed, const char *exclude, struct buffer *out)
{
    for (size_t i = 0; i < removed->count; i++) {
        struct git_repository repository;
        char path[PATH_MAX];
        if (strchr(removed->items[i], '\n') || !locate(removed->items[i], &repository, path) ||
            strcmp(path, exclude) != 0)
            continue;
        buffer_add_text(out, "\n/");
        for (const char *at = path_relative_to(removed->items[i], repository.work_tree); *at; at++)
            buffer_format(out, strchr("\\*?[ ", *at) ? "\\%c" : "%c", *at);
        buffer_add_u8(out, '\n');
    }
}

/* In place, since other jails have it mounted. */
static bool write_source(const struct held_view *view, const char *source, struct span content)
{
    int store = view->store->folder;
    AUTO_SNAPSHOT struct snapshot old = {0};
    const struct snapshot_item item = {(char *)"", S_IFREG | 0644, .content = content};
    if ((mkdirat(store, HELD_EXCLUDES, 0700) < 0 && errno != EEXIST) ||
        !snapshot_read(&old, store, source))
        return false;
    return !old.count ? file_create(store, source, 0644, content)
                      : snapshot_same(old.items, &item) ||
                            snapshot_write(store, source, &item, SNAPSHOT_IN_PLACE);
}

static bool show(const struct held_view *view, const struct strings *removed, const char *exclude)
{
    char source[PATH_MAX];
    char info[PATH_MAX];
    AUTO_BUFFER struct buffer content = {0};
    const struct snapshot_item empty = {(char *)"/exclude", S_IFREG | 0644, .content = {"", 0}};
    text_format(info, sizeof info, "%s", exclude);
    path_to_parent(info);
    AUTO_CLOSE int hosts = folder_open_file(AT_FDCWD, exclude);
    bool is_missing = hosts < 0 && errno == ENOENT;
    AUTO_CLOSE int folder = is_missing ? folder_open_parent(AT_FDCWD, info) : -1;
    if (is_missing ? !snapshot_write(folder, "info", &empty, 0) : !fd_read_all(hosts, &content))
        return false;
    add_patterns(removed, exclude, &content);
    name_source(exclude, source);
    return !content.failed && write_source(view, source, buffer_span(&content)) &&
           held_view_mount(view, source, exclude);
}

void held_excludes_show(const struct held_view *view, const struct file_plan *files,
                        const struct strings *removed, struct strings *shown)
{
    for (size_t i = 0; i < removed->count; i++) {
        struct git_repository repository;
        char exclude[PATH_MAX];
        if (locate(removed->items[i], &repository, exclude) && !strings_contain(shown, exclude) &&
            view_at(&files->view, exclude)->kind == VIEW_WRITE &&
            path_is_within_any(exclude, &files->trees))
            (void)!strings_add(shown, exclude); /* the next time, then */
    }
    for (size_t i = 0; i < shown->count; i++)
        show(view, removed, shown->items[i]);
}

/* The kernel drops the mounts on a file that is replaced. */
void held_excludes_uncover(const struct held_view *view, const char *path)
{
    char source[PATH_MAX];
    AUTO_SNAPSHOT struct snapshot hosts = {0};
    name_source(path, source);
    AUTO_CLOSE int info =
        held_view_shows(view, source, path) ? folder_open_parent(AT_FDCWD, path) : -1;
    (void)!(info >= 0 && snapshot_read(&hosts, info, "exclude") && hosts.count == 1 &&
            snapshot_write(info, "exclude", hosts.items, SNAPSHOT_DURABLE));
}
