#include "files/git/former_remotes.h"

#include "base/fd.h"
#include "files/git/layout.h"

#include <errno.h>
#include <string.h>

static const char list_name[] = "former-remotes";

static bool is_absent(const char *path)
{
    return lstat(path, &(struct stat){0}) < 0 && errno == ENOENT;
}

/* Git tries these endings, and below each a .git. */
static bool add_paths(const char *tree, const char *name, struct buffer *paths)
{
    static const char *const endings[] = {"", ".git", ".bundle"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        char path[PATH_MAX];
        if (!text_format(path, sizeof path, "%s/%s%s", tree, name, endings[i]) || !is_absent(path))
            return false;
        buffer_format(paths, "%c%s%c", '\0', path, '\0');
    }
    return !paths->failed;
}

static bool find_work_tree(const char *config, char *tree)
{
    char folder[PATH_MAX];
    text_format(folder, sizeof folder, "%s", config);
    return path_to_parent(folder) &&
           (git_layout_work_tree(folder, tree) ||
            (!strcmp(path_basename(folder), ".git") && text_format(tree, PATH_MAX, "%s", folder) &&
             path_to_parent(tree)));
}

bool former_remotes_add(const struct project *project, const char *config, const char *name)
{
    char tree[PATH_MAX];
    char list[PATH_MAX];
    AUTO_BUFFER struct buffer paths = {0};
    if (!name[0] || name[0] == '~' || strpbrk(name, "/:*") || !find_work_tree(config, tree) ||
        !add_paths(tree, name, &paths) ||
        (!path_is_within(tree, project->workspace) &&
         !add_paths(project->workspace, name, &paths)) ||
        !path_join(list, project->state, list_name))
        return false;
    AUTO_BUFFER struct buffer known = {0};
    AUTO_CLOSE int fd = open(list, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    struct span added = buffer_span(&paths);
    return fd >= 0 && fd_read_all(fd, &known) &&
           (memmem(buffer_span(&known).data, buffer_length(&known), added.data, added.length) ||
            (buffer_length(&known) + added.length < BUFFER_DEFAULT_LIMIT / 2 &&
             fd_write_all(fd, added.data, added.length) && fsync(fd) == 0));
}

bool former_remotes_protect(struct file_plan *files, struct error *err)
{
    char list[PATH_MAX];
    AUTO_BUFFER struct buffer paths = {0};
    if (!path_join(list, files->project->state, list_name) || !file_read(AT_FDCWD, list, &paths))
        return errno == ENOENT || errno == ENOTDIR || fail_errno(err, "cannot read %s", list);
    for (struct span rest = buffer_span(&paths); memchr(rest.data, '\0', rest.length);
         rest = span_from(rest, strlen(rest.data) + 1))
        if (rest.data[0] == '/' &&
            (path_is_within_any(rest.data, &files->trees) ||
             path_is_within(rest.data, files->project->workspace)) &&
            is_absent(rest.data))
            protection_add(&files->protection, rest.data);
    return true;
}
