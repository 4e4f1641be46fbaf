#include "environment/branch_trees.h"

#include "base/atomic_file.h"
#include "base/fd.h"
#include "base/folder.h"
#include "conf/values.h"
#include "files/git/layout.h"
#include "files/git/repository.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>

#define PROJECT_FILE ".project"

static bool read_text(const char *folder, const char *name, char *out, size_t size)
{
    char path[PATH_MAX];
    AUTO_BUFFER struct buffer content = {0};
    return path_join(path, folder, name) && file_read(AT_FDCWD, path, &content) &&
           text_format(out, size, "%.*s", (int)buffer_length(&content), buffer_span(&content).data);
}

/* A jail can make such files in its workspace, and so must not be believed about another project.
 */
static bool locate_from_tree(const char *top, const char *workspace, struct branch_trees *trees,
                             char *branch)
{
    char name[NAME_MAX];
    char record[NAME_MAX + 8];
    char parent[PATH_MAX];
    struct branch_tree tree;
    text_format(parent, sizeof parent, "%s", workspace);
    if (!path_is_within(workspace, top) || !path_to_parent(parent))
        return false;
    text_format(record, sizeof record, ".%s.name", path_basename(parent));
    if (!path_to_parent(parent) || !read_text(parent, PROJECT_FILE, trees->main, PATH_MAX) ||
        !read_text(parent, record, branch, BRANCH_NAME_SIZE) || trees->main[0] != '/')
        return false;
    project_name(trees->main, name);
    return path_join(trees->folder, top, name) &&
           branch_tree_locate(trees, branch, &tree, &(struct error){0}) &&
           !strcmp(tree.path, workspace);
}

bool branch_trees_locate(const struct project *project, struct branch_trees *trees,
                         char own_branch[BRANCH_NAME_SIZE], struct error *err)
{
    const char *data = getenv("XDG_DATA_HOME");
    char named[PATH_MAX];
    char top[PATH_MAX];
    char name[NAME_MAX];
    if (!(data && data[0] == '/' ? path_join(named, data, "sandy-net/trees")
          : project->home[0]     ? path_join(named, project->home, ".local/share/sandy-net/trees")
                                 : text_format(named, sizeof named, "%s-trees", project->state)))
        return fail(err, "the path for the work trees is too long");
    path_resolve(named, top, NULL);
    if (locate_from_tree(top, project->workspace, trees, own_branch))
        return true;
    own_branch[0] = '\0';
    memcpy(trees->main, project->workspace, PATH_MAX);
    project_name(trees->main, name);
    return path_join(trees->folder, top, name) ||
           fail(err, "the path for the work trees is too long");
}

int branch_trees_lock(const struct branch_trees *trees, struct error *err)
{
    if (!path_make_folders(trees->folder, 0700, err))
        return -1;
    AUTO_CLOSE int folder = open(trees->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0 && flock(folder, LOCK_EX) == 0 &&
        (faccessat(folder, PROJECT_FILE, F_OK, 0) == 0 ||
         atomic_file_write(folder, PROJECT_FILE, 0600, span_of(trees->main))))
        return fd_take(&folder);
    error_set_errno(err, "cannot use %s", trees->folder);
    return -1;
}

bool branch_trees_list(const struct branch_trees *trees, struct strings *names)
{
    AUTO_FOLDER DIR *folder = opendir(trees->folder);
    for (struct folder_entry entry; folder_next(folder, &entry);) {
        char name[BRANCH_NAME_SIZE];
        if (entry.name[0] == '.' && text_ends_with(entry.name, ".name") &&
            read_text(trees->folder, entry.name, name, sizeof name) && !strings_add(names, name))
            return false;
    }
    strings_sort(names);
    return true;
}

bool branch_tree_locate(const struct branch_trees *trees, const char *name,
                        struct branch_tree *tree, struct error *err)
{
    char folder[NAME_MAX];
    char flat[BRANCH_NAME_SIZE + 1];
    if (!name[0] || name[0] == '-' || !text_format(tree->name, sizeof tree->name, "%s", name))
        return fail(err, "'%.64s' cannot be the name of a branch", name);
    /* A space is in no branch's name, so no two get the same hash. */
    text_format(flat, sizeof flat, "/%s", name);
    for (char *slash = flat + 1; (slash = strchr(slash, '/'));)
        *slash = ' ';
    if (value_check_name(span_of(name), &(struct error){0}))
        text_format(folder, sizeof folder, "%s", name);
    else
        project_name(flat, folder);
    return (path_join(tree->parent, trees->folder, folder) &&
            path_join(tree->path, tree->parent, path_basename(trees->main)) &&
            text_format(tree->record, PATH_MAX, "%s/.%s.name", trees->folder, folder)) ||
           fail(err, "the path of the work tree is too long");
}

bool branch_tree_is_recorded(const struct branch_tree *tree)
{
    char name[BRANCH_NAME_SIZE];
    return read_text("/", tree->record, name, sizeof name) && !strcmp(name, tree->name);
}

bool branch_tree_record(const struct branch_tree *tree, struct error *err)
{
    char common[PATH_MAX];
    if (!system_is_plain_path(tree->path) || !git_layout_outside_folder(tree->path, common))
        return fail(err, "git has not made a work tree at %s", tree->path);
    return atomic_file_write_path(tree->record, 0600, span_of(tree->name)) ||
           fail_errno(err, "cannot write %s", tree->record);
}

/* git writes the path of the tree's .git there, in full or, if so configured, from the entry. */
static bool is_entry_of(const char *entries, const char *name, const struct branch_tree *tree)
{
    char path[PATH_MAX];
    char named[PATH_MAX];
    AUTO_BUFFER struct buffer content = {0};
    AUTO_CLOSE int file = text_format(path, sizeof path, "%s/%s/gitdir", entries, name)
                              ? folder_open_file(AT_FDCWD, path)
                              : -1;
    if (file < 0 || !fd_read_all(file, &content) || !path_to_parent(path))
        return false;
    struct span text = span_trim(buffer_span(&content));
    text_format(named, sizeof named, "%s/%.*s", span_starts_nocase(text, "/") ? "" : path,
                (int)text.length, text.data);
    path_normalise(named);
    return path_to_parent(named) && !strcmp(named, tree->path);
}

static bool remove_entry(const struct branch_trees *trees, const struct branch_tree *tree,
                         struct error *err)
{
    char path[PATH_MAX];
    struct git_repository repository;
    if (!path_join(path, trees->main, ".git") || !git_repository_find(&repository, path) ||
        !path_join(path, repository.common_folder, "worktrees"))
        return true;
    AUTO_FOLDER DIR *entries = folder_open(AT_FDCWD, path);
    for (struct folder_entry entry; folder_next(entries, &entry);)
        if (is_entry_of(path, entry.name, tree) && !folder_remove_tree(dirfd(entries), entry.name))
            return fail_errno(err, "cannot remove %s/%s", path, entry.name);
    return true;
}

bool branch_tree_remove(const struct branch_trees *trees, const struct branch_tree *tree,
                        struct error *err)
{
    if (!folder_remove_tree(AT_FDCWD, tree->path))
        return fail_errno(err, "cannot remove %s", tree->path);
    rmdir(tree->parent); /* what the user has put beside the tree stays */
    return remove_entry(trees, tree, err) && (unlink(tree->record) == 0 || errno == ENOENT ||
                                              fail_errno(err, "cannot remove %s", tree->record));
}
