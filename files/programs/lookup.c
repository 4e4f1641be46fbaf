#include "files/programs/lookup.h"

#include "base/fd.h"
#include "base/folder.h"

#include <fnmatch.h>
#include <string.h>

enum {
    STAMP_SIZE = 48
};

static const char *const system_folders[] = {
    "/usr/local/sbin",           "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin",
    "/run/current-system/sw/bin"};

bool program_tree_find(const struct program_tree *tree, const char *path, char *real,
                       struct stat *status)
{
    AUTO_CLOSE int fd = system_open_in_root(tree->root, path, O_PATH);
    return fd >= 0 && fstat(fd, status) == 0 && system_path_of(fd, real);
}

int program_tree_open(const struct program_tree *tree, const char *path)
{
    struct stat status;
    AUTO_CLOSE int fd = system_open_in_root(tree->root, path, O_PATH);
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return -1;
    return system_open_in_root(tree->root, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
}

bool program_tree_is_writable(const struct program_tree *tree, const char *real)
{
    const struct view_entry *holder = view_at(tree->view, real);
    return holder->kind != VIEW_READ || holder->is_protected; /* which may be held */
}

static bool add_once(struct strings *found, const char *path)
{
    return strings_contain(found, path) || strings_add(found, path);
}

static bool add_file(const struct program_tree *tree, const char *folder, const char *name,
                     struct strings *found)
{
    char path[PATH_MAX];
    char real[PATH_MAX];
    struct stat status;
    return !path_join(path, folder, name) || !program_tree_find(tree, path, real, &status) ||
           !S_ISREG(status.st_mode) || !(status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) ||
           add_once(found, real);
}

static bool add_from_folder(const struct program_tree *tree, const char *folder, const char *name,
                            struct strings *found)
{
    if (!strpbrk(name, "*?[") || !strcmp(name, "["))
        return add_file(tree, folder, name, found);
    AUTO_CLOSE int fd = system_open_in_root(tree->root, folder, O_PATH | O_DIRECTORY);
    AUTO_FOLDER DIR *listing = fd < 0 ? NULL : folder_open(fd, ".");
    for (struct folder_entry entry; folder_next(listing, &entry);)
        if (fnmatch(name, entry.name, 0) == 0 && !add_file(tree, folder, entry.name, found))
            return false;
    return true;
}

static void write_stamp(const struct stat *status, char *stamp)
{
    text_format(stamp, STAMP_SIZE, "%lld.%ld", (long long)status->st_ctim.tv_sec,
                (long)status->st_ctim.tv_nsec);
}

/* A layer gets its own copy of a folder, with a new time, as soon as anything in that changes. */
static bool is_trusted(const struct program_tree *tree, size_t index)
{
    char real[PATH_MAX];
    char stamp[STAMP_SIZE];
    struct stat status;
    const char *folder = tree->search->folders.items[index];
    if (!program_tree_find(tree, folder, real, &status) ||
        (view_writes_host(view_at(tree->view, real)) && !view_at(tree->view, real)->is_layer_part))
        return false;
    write_stamp(&status, stamp);
    return !strcmp(stamp, tree->search->stamps.items[index]) ||
           (!program_tree_is_writable(tree, real) && !program_tree_is_writable(tree, folder));
}

static bool look_up_name(const struct program_tree *tree, const char *name, enum lookup_scope scope,
                         struct strings *found)
{
    const struct strings *folders = &tree->search->folders;
    size_t before = found->count;
    for (size_t i = 0; scope == LOOKUP_TRUSTED_FIRST && i < folders->count; i++)
        if (is_trusted(tree, i) && !add_from_folder(tree, folders->items[i], name, found))
            return false;
    for (size_t i = 0; scope != LOOKUP_SYSTEM && i < folders->count; i++)
        if ((scope == LOOKUP_EVERYWHERE || found->count == before) &&
            !add_from_folder(tree, folders->items[i], name, found))
            return false;
    bool needs_system = scope != LOOKUP_TRUSTED_FIRST || found->count == before;
    for (size_t i = 0; needs_system && i < COUNT_OF(system_folders); i++)
        if (!add_from_folder(tree, system_folders[i], name, found))
            return false;
    return true;
}

bool program_lookup(const struct program_tree *tree, const char *program, enum lookup_scope scope,
                    struct strings *found)
{
    char path[PATH_MAX];
    struct stat status;
    if (!strchr(program, '/'))
        return look_up_name(tree, program, scope, found);
    if (text_ends_with(program, "/"))
        return !program_tree_find(tree, program, path, &status) ||
               (path[1] && !text_append(path, sizeof path, "/")) || add_once(found, path);
    text_format(path, sizeof path, "%s", program);
    return !path_to_parent(path) || add_from_folder(tree, path, path_basename(program), found);
}

bool program_search_build(struct command_search *search, const char *path, const struct view *view)
{
    struct span word;
    for (struct span rest = span_of(path); span_next_word(&rest, ":", &word);) {
        char folder[PATH_MAX];
        char stamp[STAMP_SIZE] = "";
        struct stat status;
        if (word.data[0] != '/' ||
            !text_format(folder, sizeof folder, "%.*s", (int)word.length, word.data))
            continue;
        path_normalise(folder);
        const struct view_entry *holder = view_at(view, folder);
        if (holder->kind == VIEW_LAYER && stat(folder, &status) == 0)
            write_stamp(&status, stamp);
        if (!strings_add(&search->folders, folder) || !strings_add(&search->stamps, stamp))
            return false;
    }
    return true;
}
