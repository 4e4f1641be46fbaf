#include "jail/linux/notify/layer_calls.h"

#include "base/system.h"
#include "jail/linux/notify/layer_rename.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_EXPLAINED = 3
};

static bool is_in_upper(const struct view_entry *layer, const char *path)
{
    char upper[PATH_MAX];
    return view_upper_folder(layer, upper) &&
           path_append(upper, path_relative_to(path, layer->path)) &&
           lstat(upper, &(struct stat){0}) == 0;
}

/* The highest file or folder of the host, from `path` up, that the kernel would not copy. */
static bool find_unmapped(const struct view_entry *layer, const char *path, char *found)
{
    char at[PATH_MAX];
    found[0] = '\0';
    for (text_format(at, sizeof at, "%s", path); strcmp(at, layer->path) != 0; path_to_parent(at)) {
        struct stat status;
        if (lstat(at, &status) < 0)
            return false;
        if (layer_is_unmapped(&status))
            memcpy(found, at, sizeof at);
    }
    return found[0];
}

/* The copy will be the user's own, so ask the original. */
static bool may_change(const char *path, enum file_op op)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return true; /* it is the layer's, and the kernel decides */
    return op == FILE_CHMOD ? status.st_uid == geteuid() : layer_may_write(AT_FDCWD, path, &status);
}

static void explain(struct layer_calls *calls, const char *path, const char *unmapped)
{
    char shown[PATH_MAX];
    char quoted[PATH_MAX];
    int cause = errno;
    if (cause == ENOENT || calls->explained.count == MOST_EXPLAINED ||
        strings_contain(&calls->explained, unmapped) || !strings_add(&calls->explained, unmapped))
        return;
    text_shell_quote(quoted, sizeof quoted,
                     text_escape(shown, sizeof shown, unmapped, strlen(unmapped)));
    notice("%s cannot be changed in a layer, since %s has another owner or group (%s)\n"
           "  %sutside the jail, run: chown -R %u:%u %s",
           text_escape(shown, sizeof shown, path, strlen(path)), quoted,
           cause == EBUSY ? "a folder on the way is in use" : strerror(cause),
           cause == EBUSY ? "Run the command again. Or, o" : "O", geteuid(), getegid(), quoted);
}

static bool needs_copy(const struct view_entry *layer, const char *path, char *unmapped)
{
    return !is_in_upper(layer, path) && find_unmapped(layer, path, unmapped);
}

/* `mkdir -p` tries to make each folder before it enters it, and then it would be too late. */
static void copy_up_ahead(const struct layer_access *access, const char *path)
{
    char unmapped[PATH_MAX];
    if (needs_copy(access->layer, path, unmapped) && may_change(path, FILE_WRITE))
        (void)!layer_copy_up(access, path, false);
}

static void copy_up_unmapped(struct layer_calls *calls, const struct layer_access *access,
                             const struct attempt *attempt, bool is_moved)
{
    char folder[PATH_MAX];
    char unmapped[PATH_MAX];
    enum file_op op = attempt->op;
    if (op == FILE_CREATE && S_ISDIR(attempt->existing))
        copy_up_ahead(access, attempt->path);
    if ((op == FILE_CREATE && attempt->existing) ||
        (op == FILE_WRITE && !S_ISREG(attempt->existing)))
        return;
    text_format(folder, sizeof folder, "%s", attempt->path);
    path_to_parent(folder);
    bool is_in_place = op == FILE_CHMOD || op == FILE_LINK || op == FILE_WRITE;
    const char *copied = is_in_place || is_moved ? attempt->path : folder;
    if (needs_copy(access->layer, copied, unmapped) &&
        may_change(is_in_place ? attempt->path : folder, op) &&
        !layer_copy_up(access, copied, false))
        explain(calls, attempt->path, unmapped);
}

/* This process is outside the jail's namespace, so no mount would stop it moving a hidden file. */
static bool has_mounts_within(const struct view *view, const char *path)
{
    for (size_t i = 0; i < view->count; i++) {
        const struct view_entry *entry = view->entries[i];
        if (!entry->is_fallback && path_is_within(entry->path, path))
            return true;
    }
    return false;
}

static void make_renamable(const struct view *view, const struct layer_access *access,
                           const struct attempt *moved, const struct attempt *other)
{
    struct stat status;
    if (S_ISDIR(moved->existing) && view_at(view, other->path) == access->layer &&
        !path_is_within(other->path, moved->path) && lstat(moved->path, &status) == 0 &&
        S_ISDIR(status.st_mode) && !has_mounts_within(view, moved->path))
        layer_make_renamable(access, moved->path);
}

void layer_calls_prepare(struct layer_calls *calls, const struct reported_call *reported,
                         const struct call_path found[2])
{
    const struct view *view = &reported->violations->files->view;
    bool renames = reported->call->kind == CALL_RENAMES;
    bool exchanges = reported->call->number == SYS_renameat2 &&
                     reported->request->data.args[4] & RENAME_EXCHANGE;
    if (renames && !(found[0].may_change && found[1].may_change))
        return;
    for (size_t i = 0; i < 2; i++) {
        const struct attempt *attempt = &found[i].attempt;
        const struct view_entry *layer = found[i].may_change ? found[i].placement.holder : NULL;
        if (!layer || layer->kind != VIEW_LAYER || !strcmp(layer->path, attempt->path))
            continue;
        struct layer_access access = {layer, reported->root, calls->contexts};
        bool is_moved = renames && (i == 0 || exchanges);
        copy_up_unmapped(calls, &access, attempt, is_moved);
        if (is_moved)
            make_renamable(view, &access, attempt, &found[!i].attempt);
    }
}
