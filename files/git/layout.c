#include "files/git/layout.h"

#include "base/checked_stat.h"
#include "base/fd.h"
#include "base/folder.h"
#include "files/git/config.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DEEPEST_NESTING = 10, /* of includes, as in git, and of folders that hold submodules */
    MOST_INCLUDES = 1000, /* a file can include itself many times */
};

static bool locate(char *out, const char *base, const char *path)
{
    return path[0] == '/' ? text_format(out, PATH_MAX, "%s", path) : path_join(out, base, path);
}

/* Follows a file in `folder` that holds `prefix` and a path. */
static bool follow(const char *folder, const char *name, const char *prefix, char *target)
{
    char path[PATH_MAX];
    char named[PATH_MAX];
    AUTO_BUFFER struct buffer content = {0}; /* its limit is git's own for a .git file */
    if (!path_join(path, folder, name) || !file_read(AT_FDCWD, path, &content) ||
        !span_starts_nocase(buffer_span(&content), prefix))
        return false;
    struct span text = span_from(buffer_span(&content), strlen(prefix));
    while (text.length &&
           (text.data[text.length - 1] == '\n' || text.data[text.length - 1] == '\r'))
        text.length--;
    return text_format(named, sizeof named, "%.*s", (int)text.length, text.data) &&
           locate(target, folder, named);
}

static void protect_in(struct protection *protection, const char *folder, const char *name)
{
    char path[PATH_MAX];
    if (path_join(path, folder, name))
        protection_add(protection, path);
}

/* A hook is often a link to a script in the work tree. */
static void protect_hooks(struct protection *protection, char *path)
{
    protection_add_as(protection, path, CLASS_OF_FOLDER);
    AUTO_FOLDER DIR *folder = checked_opendir(path);
    for (struct folder_entry entry; folder_next(folder, &entry);)
        if (entry.type == DT_LNK)
            protect_in(protection, path, entry.name);
    /* Husky's hooks, in .husky/_, run the scripts one level up. */
    if (text_ends_with(path, "/_") && path_to_parent(path))
        protection_add_as(protection, path, CLASS_OF_FOLDER);
}

static bool is_setting(const struct git_setting *setting, const char *section, const char *key)
{
    return setting->value[0] && text_starts_with(setting->section, section) &&
           !strcmp(setting->key, key);
}

bool git_layout_work_tree(const char *git_folder, char *tree)
{
    char path[PATH_MAX];
    AUTO_BUFFER struct buffer content = {0};
    if (!path_join(path, git_folder, "config") || !file_read(AT_FDCWD, path, &content))
        return false;
    struct span rest = buffer_span(&content);
    for (struct git_setting setting = {0}; git_config_next(&rest, &setting);)
        if (is_setting(&setting, "core", "worktree"))
            return locate(path, git_folder, setting.value) && checked_realpath(path, tree);
    return false;
}

static void protect_config(struct protection *protection, const char *file, const char *tree,
                           enum protection_class class, int depth, int *includes)
{
    char folder[PATH_MAX];
    AUTO_BUFFER struct buffer content = {0};
    protection_add_as(protection, file, class);
    if (depth > DEEPEST_NESTING || ++*includes > MOST_INCLUDES ||
        !file_read(AT_FDCWD, file, &content) || !text_format(folder, sizeof folder, "%s", file) ||
        !path_to_parent(folder))
        return;
    struct span rest = buffer_span(&content);
    for (struct git_setting setting = {0}; git_config_next(&rest, &setting);) {
        bool is_include = is_setting(&setting, "include", "path");
        bool in_home = text_starts_with(setting.value, "~/");
        const char *base = in_home ? protection->home : is_include ? folder : tree;
        char path[PATH_MAX];
        if (!(is_include || is_setting(&setting, "core", "hookspath")) ||
            !locate(path, base, setting.value + (in_home ? 2 : 0)))
            continue;
        protection_add_reference(protection, tree, path);
        if (is_include)
            protect_config(protection, path, tree, CLASS_LOCKED, depth + 1, includes);
        else
            protect_hooks(protection, path);
    }
}

static void protect_own_config(struct protection *protection, const char *git_folder,
                               const char *name, const char *tree)
{
    char path[PATH_MAX];
    if (!path_join(path, git_folder, name))
        return;
    protect_config(protection, path, tree, CLASS_HELD, 0, &(int){0});
    path_normalise(path);
    if (!strings_contain(&protection->git_configs, path) &&
        !strings_add(&protection->git_configs, path))
        error_set(&protection->failure, "out of memory");
}

static void protect_git_folder(struct protection *protection, const char *git_folder,
                               const char *tree, int depth);

/* A submodule's name may have slashes, so its git folder can lie some levels down. */
static void protect_submodules(struct protection *protection, const char *parent, int depth)
{
    AUTO_FOLDER DIR *folder = depth <= DEEPEST_NESTING ? checked_opendir(parent) : NULL;
    for (struct folder_entry entry; folder_next(folder, &entry);) {
        char path[PATH_MAX];
        char tree[PATH_MAX];
        if (entry.type != DT_DIR || !path_join(path, parent, entry.name) ||
            !path_join(tree, path, "config"))
            continue;
        if (checked_access(tree, F_OK) < 0) {
            protect_submodules(protection, path, depth + 1);
        } else if (!git_layout_work_tree(path, tree)) {
            protect_git_folder(protection, path, path, depth + 1);
        } else {
            protect_git_folder(protection, path, tree, depth + 1);
            if (follow(tree, ".git", "gitdir: ", path))
                protect_in(protection, tree, ".git");
        }
    }
}

static void protect_redirections(struct protection *protection, const char *git_folder,
                                 const char *tree)
{
    protect_in(protection, git_folder, "commondir");
    protect_own_config(protection, git_folder, "config.worktree", tree);
}

static void protect_worktrees(struct protection *protection, const char *parent, const char *tree,
                              int depth)
{
    AUTO_FOLDER DIR *folder = checked_opendir(parent);
    for (struct folder_entry entry; folder_next(folder, &entry);) {
        char path[PATH_MAX];
        char link[PATH_MAX];
        if (!path_join(path, parent, entry.name))
            continue;
        protect_redirections(protection, path, tree);
        protect_in(protection, path, "gitdir");
        if (follow(path, "gitdir", "", link) && checked_access(link, F_OK) == 0)
            protection_add(protection, link);
        if (path_append(path, "modules"))
            protect_submodules(protection, path, depth);
    }
}

static void protect_git_folder(struct protection *protection, const char *git_folder,
                               const char *tree, int depth)
{
    char common[PATH_MAX];
    char path[PATH_MAX];
    protect_redirections(protection, git_folder, tree);
    if (!follow(git_folder, "commondir", "", common))
        text_format(common, sizeof common, "%s", git_folder);
    protect_own_config(protection, common, "config", tree);
    if (path_join(path, common, "hooks"))
        protect_hooks(protection, path);
    if (path_join(path, common, "modules"))
        protect_submodules(protection, path, depth);
    if (path_join(path, common, "worktrees"))
        protect_worktrees(protection, path, tree, depth);
}

unsigned git_layout_sign(const char *name)
{
    static const char *const by_sign[] = {"", "objects", "refs", "commondir", "HEAD"};
    for (unsigned sign = 1; sign < COUNT_OF(by_sign); sign++)
        if (!strcmp(name, by_sign[sign]))
            return sign;
    return 0;
}

bool git_layout_redirection(const char *folder, const char *name, char *target)
{
    char named[PATH_MAX];
    if (!follow(folder, name, strcmp(name, ".git") ? "" : "gitdir: ", named) &&
        !(path_join(named, folder, name) && checked_is_folder(named)))
        return false;
    return path_resolve(named, target, NULL) || errno == ENOENT;
}

void git_layout_protect_bare(struct protection *protection, const char *git_folder)
{
    protect_git_folder(protection, git_folder, git_folder, 0);
}

void git_layout_protect(struct protection *protection, const char *tree)
{
    static const char *const global_files[] = {".gitconfig", ".config/git/config"};
    char path[PATH_MAX];
    if (follow(tree, ".git", "gitdir: ", path))
        protect_in(protection, tree, ".git");
    else if (!path_join(path, tree, ".git") || checked_access(path, F_OK) < 0)
        return;
    protect_git_folder(protection, path, tree, 0);

    /* A relative core.hooksPath in the user's own settings lies in every work tree. */
    for (size_t i = 0; protection->home[0] && i < COUNT_OF(global_files); i++)
        if (path_join(path, protection->home, global_files[i]) && checked_access(path, F_OK) == 0)
            protect_config(protection, path, tree, CLASS_LOCKED, 0, &(int){0});
}

bool git_layout_outside_folder(const char *tree, char *folder)
{
    char named[PATH_MAX];
    char back[PATH_MAX];
    if (!follow(tree, ".git", "gitdir: ", named) || !checked_realpath(named, folder) ||
        path_is_within(folder, tree))
        return false;
    if (git_layout_work_tree(folder, back))
        return !strcmp(back, tree);
    return follow(folder, "gitdir", "", named) && path_to_parent(named) &&
           checked_realpath(named, back) && !strcmp(back, tree) &&
           follow(folder, "commondir", "", named) && checked_realpath(named, back) &&
           path_to_parent(folder) && text_ends_with(folder, "/worktrees") &&
           path_to_parent(folder) && !strcmp(folder, back);
}
