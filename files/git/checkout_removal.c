#include "files/git/checkout_removal.h"

#include "base/fd.h"
#include "base/folder.h"
#include "conf/values.h"
#include "files/held/passing.h"
#include "files/held/store.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

bool checkout_removal_is_link_file(const char *path)
{
    return value_lists(".git,commondir,gitdir", path_basename(path));
}

bool checkout_removal_is_in_new_folder(const char *path, struct timespec since)
{
    struct timespec birth;
    AUTO_CLOSE int folder = folder_open_parent(AT_FDCWD, path);
    return folder >= 0 && system_birth_time(folder, "", &birth) && !time_is_before(birth, since);
}

static bool is_pinned(const struct file_plan *files, const char *path)
{
    return map_get(&files->view.pinned, span_of(path));
}

bool checkout_removal_may_concern(const struct file_plan *files, const char *path)
{
    return strstr(path, "/worktrees/") || is_pinned(files, path) ||
           protection_covering(&files->protection, path);
}

static bool has_protected(const struct file_plan *files, const char *folder, const char *name)
{
    char path[PATH_MAX];
    return path_join(path, folder, name) && strings_contain(&files->protection.present, path);
}

/* The part of a git folder that belongs to one linked worktree. */
static bool is_worktrees_part(const struct file_plan *files, const char *folder)
{
    return has_protected(files, folder, "gitdir");
}

static bool has_its_worktree(const char *folder)
{
    char path[PATH_MAX];
    char named[PATH_MAX];
    AUTO_BUFFER struct buffer content = {0};
    if (!path_join(path, folder, "gitdir") || !file_read(AT_FDCWD, path, &content))
        return false;
    struct span text = span_trim(buffer_span(&content));
    text_format(named, sizeof named, "%.*s", (int)text.length, text.data);
    return access(named[0] != '/' && path_join(path, folder, named) ? path : named, F_OK) == 0;
}

static bool is_checkout(const struct file_plan *files, const char *folder, bool only_linked)
{
    char git_folder[PATH_MAX];
    return is_pinned(files, folder) &&
           (has_protected(files, folder, ".git") || is_worktrees_part(files, folder) ||
            (!only_linked && path_join(git_folder, folder, ".git") &&
             is_pinned(files, git_folder)));
}

/* Git changes into a checkout before it works on part of it, but can remove one from inside. */
static bool removes_whole(const struct remover *remover, const char *folder, bool is_innermost)
{
    return remover->is_git ? !path_is_within(remover->directory, folder) ||
                                 (remover->removes_worktree && is_innermost)
                           : path_is_within_any(folder, &remover->operands);
}

static bool find_top(const struct file_plan *files, const struct remover *remover, const char *path,
                     char *top)
{
    char folder[PATH_MAX];
    top[0] = '\0';
    text_format(folder, sizeof folder, "%s", path);
    do {
        if (is_checkout(files, folder, remover->removes_worktree) &&
            removes_whole(remover, folder, !top[0]))
            memcpy(top, folder, PATH_MAX);
    } while (path_to_parent(folder));
    return top[0];
}

static bool is_gits_own(const struct file_plan *files, const char *top, const char *path)
{
    return checkout_removal_is_link_file(path) ||
           strings_contain(&files->protection.git_configs, path) ||
           (strstr(path + strlen(top), "/.git/") && !strcmp(path_basename(path), "hooks"));
}

/* Not what the user has hidden or protected by name, nor scripts that hooks lead to. */
static bool may_go(const struct file_plan *files, const char *top, const char *path)
{
    const struct protection *protection = &files->protection;
    if (is_gits_own(files, top, path))
        return true;
    char outer[PATH_MAX];
    for (text_format(outer, sizeof outer, "%s", path); strlen(outer) > strlen(top);
         path_to_parent(outer)) {
        const struct protected_name *known = protected_name_at(outer, "");
        if (known)
            return known->class == CLASS_LOCKED ||
                   !strings_contain(&protection->of_class[CLASS_LOCKED], path);
    }
    return false;
}

/* Without times of birth, the sweep could not tell a new folder at that path from this one. */
static bool may_remove(const struct file_plan *files, const char *top)
{
    for (size_t i = 0; i < files->view.count; i++) {
        const struct view_entry *entry = files->view.entries[i];
        if (path_is_within(entry->path, top) && !entry->is_fallback && !entry->is_released &&
            !(entry->is_protected && may_go(files, top, entry->path)))
            return false;
    }
    return view_at(&files->view, top)->kind == VIEW_WRITE &&
           path_is_within_any(top, &files->trees) &&
           !protection_leads_into(&files->protection, top) &&
           system_birth_time(AT_FDCWD, top, &(struct timespec){0});
}

/* `leftovers` gets the outermost protected paths. False if there is anything else. */
static bool list_leftovers(const struct file_plan *files, const char *path,
                           struct strings *leftovers)
{
    if (protection_covering(&files->protection, path))
        return strings_add(leftovers, path);
    AUTO_CLOSE int parent = is_pinned(files, path) ? folder_open_parent(AT_FDCWD, path) : -1;
    AUTO_FOLDER DIR *folder = parent < 0 ? NULL : folder_open(parent, path_basename(path));
    for (struct folder_entry entry; folder_next(folder, &entry);) {
        char inner[PATH_MAX];
        if (!path_join(inner, path, entry.name) || !list_leftovers(files, inner, leftovers))
            return false;
    }
    return folder && !errno;
}

/* A configuration is of no use without its repository. */
static bool can_be_had_again(const struct file_plan *files, const char *path)
{
    if (checkout_removal_is_link_file(path) ||
        strings_contain(&files->protection.git_configs, path) ||
        held_store_is_placeholder(files->project->folder, path))
        return true;
    AUTO_SNAPSHOT struct snapshot content = {0};
    AUTO_CLOSE int parent = folder_open_parent(AT_FDCWD, path);
    bool is_in_git = parent >= 0 && snapshot_read(&content, parent, path_basename(path));
    for (size_t i = 0; is_in_git && i < content.count; i++)
        is_in_git = S_ISDIR(content.items[i].mode) ||
                    (text_ends_with(path, "/.git/hooks") &&
                     text_ends_with(content.items[i].path, ".sample")) ||
                    held_passing_is_in_git(path, &content.items[i]);
    return is_in_git;
}

static bool keep_aside(struct quarantine *quarantine, int parent, const char *renamed,
                       const char *top, const char *path)
{
    char now[PATH_MAX];
    AUTO_CLOSE int dir = text_format(now, sizeof now, "%s%s", renamed, path + strlen(top))
                             ? folder_open_parent(parent, now)
                             : -1;
    return dir >= 0 &&
           quarantine_keep(quarantine, dir, path,
                           "the jail has removed its checkout, and git does not have it");
}

/* Only this thread reads the view while the jail runs. */
static void release(struct checkout_removal *removal, const char *top)
{
    const struct view *view = &removal->files->view;
    for (size_t i = 0; i < view->count; i++) {
        struct view_entry *entry = view->entries[i];
        if (!entry->is_protected || !path_is_within(entry->path, top) ||
            !is_gits_own(removal->files, top, entry->path) ||
            !held_view_release(removal->view, entry->path))
            continue;
        entry->kind = VIEW_WRITE;
        entry->is_protected = false;
        entry->is_released = true;
    }
    (void)!strings_add(&removal->removed, top); /* else the folders above stay pinned */
}

/* It is renamed first, so that no protected path is ever without its mount in the old folder. */
static bool remove_top(const struct file_plan *files, struct quarantine *quarantine,
                       const char *top, struct strings *leftovers)
{
    char renamed[NAME_MAX + 1];
    text_format(renamed, sizeof renamed, ".sandy-removed-%s-%u", quarantine->log.run,
                ++quarantine->count);
    for (size_t i = leftovers->count; i-- > 0;)
        if (can_be_had_again(files, leftovers->items[i]))
            strings_remove(leftovers, i);
    AUTO_CLOSE int parent = folder_open_parent(AT_FDCWD, top);
    if (parent < 0 || renameat(parent, path_basename(top), parent, renamed) < 0)
        return false;
    bool are_kept = true;
    for (size_t i = 0; i < leftovers->count; i++)
        are_kept &= keep_aside(quarantine, parent, renamed, top, leftovers->items[i]);
    char shown[PATH_MAX];
    if (!are_kept || !folder_remove_tree(parent, renamed))
        notice("the jail has removed %s; what is left of it is beside that, in %s",
               text_escape(shown, sizeof shown, top, strlen(top)), renamed);
    recorder_add(
        &quarantine->log,
        &(struct event){.kind = EVENT_FILE, .verdict = VERDICT_ALLOW, .op = "remove", .path = top});
    return true;
}

static bool are_all_removed(const struct checkout_removal *removal, const char *folder)
{
    const struct file_plan *files = removal->files;
    const struct strings *absent = &files->protection.absent;
    for (size_t i = 0; i < files->view.count + absent->count; i++) {
        const char *path =
            i < absent->count ? absent->items[i] : files->view.entries[i - absent->count]->path;
        if (path_is_within(path, folder) && !path_is_within_any(path, &removal->removed))
            return false;
    }
    return true;
}

/* One that was pinned only for the sake of checkouts that have gone. */
static bool remove_folder_above(const struct checkout_removal *removal, const char *path)
{
    AUTO_CLOSE int parent =
        removal->removed.count && is_pinned(removal->files, path) && are_all_removed(removal, path)
            ? folder_open_parent(AT_FDCWD, path)
            : -1;
    return parent >= 0 && unlinkat(parent, path_basename(path), AT_REMOVEDIR) == 0;
}

enum checkout_answer checkout_removal_answer(struct checkout_removal *removal,
                                             const struct remover *remover, const char *path)
{
    const struct file_plan *files = removal->files;
    char top[PATH_MAX];
    AUTO_STRINGS struct strings leftovers = {0};
    if (!find_top(files, remover, path, top))
        return remove_folder_above(removal, path) ? CHECKOUT_REMOVED : CHECKOUT_UNCONCERNED;
    if (is_worktrees_part(files, top) && has_its_worktree(top))
        return remover->removes_worktree ? CHECKOUT_IN_USE : CHECKOUT_UNCONCERNED;
    if (view_at(&files->view, path)->is_released || !list_leftovers(files, path, &leftovers) ||
        !may_remove(files, top))
        return CHECKOUT_UNCONCERNED;
    if (strcmp(path, top) != 0)
        return CHECKOUT_REMOVED;
    if (!remove_top(files, removal->quarantine, top, &leftovers))
        return CHECKOUT_UNCONCERNED;
    release(removal, top);
    return CHECKOUT_REMOVED;
}
