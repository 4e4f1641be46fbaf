#include "files/layer/layer.h"

#include "base/fd.h"
#include "base/folder.h"
#include "files/layer/removable.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

bool layer_take(struct layer *layer, const char *state, const char *name, int how,
                struct error *err)
{
    char lock[PATH_MAX];
    *layer = (struct layer){.lock = -1};
    if (!path_join(layer->path, state, name) || !path_join(lock, layer->path, "lock"))
        return fail_errno(err, "cannot use %s", state);
    if (!path_make_folders(layer->path, 0700, err))
        return false;
    layer->lock = open(lock, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (layer->lock >= 0 && flock(layer->lock, how | LOCK_NB) == 0)
        return true;
    fd_close(&layer->lock);
    return fail_errno(err, "cannot lock %s", layer->path);
}

bool layer_take_throwaway(struct layer *layer, const struct project *project, struct error *err)
{
    for (unsigned number = 0; number < LAYER_MOST_HOMES; number++) {
        char name[32];
        text_format(name, sizeof name, "home/fresh-%u", number);
        if (layer_take(layer, project->folder, name, LOCK_EX, err)) {
            layer->is_throwaway = true;
            return layer_empty(layer, err);
        }
        if (err->code != EWOULDBLOCK)
            break;
    }
    return false;
}

static bool explain_if_held(struct error *err, const char *what)
{
    return err->code == EWOULDBLOCK ? fail(err, "a running jail is using this project's %s", what)
                                    : false;
}

bool layer_take_workspace(struct layer *layer, const struct project *project, struct error *err)
{
    return layer_take(layer, project->folder, LAYER_OF_WORKSPACE, LOCK_EX, err) ||
           explain_if_held(err, "overlay");
}

static int open_layer(const struct layer *layer)
{
    return open(layer->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static const char spent_scratch[] = "work/spent";

/*
 * A volatile mount leaves a mark in its scratch folder that would fail the next one. Removing a
 * folder can wait for the disk, so that is left to layer_tidy.
 */
static bool retire_scratch(int folder)
{
    return folder_remove_tree(folder, spent_scratch) &&
           (renameat(folder, "work/work", folder, spent_scratch) == 0 || errno == ENOENT);
}

bool layer_prepare(const struct layer *layer, const char *lower, struct error *err)
{
    AUTO_CLOSE int folder = open_layer(layer);
    struct stat status;
    if (folder < 0 || stat(lower, &status) < 0)
        return fail_errno(err, "cannot prepare %s", layer->path);
    if ((mkdirat(folder, "upper", 0700) < 0 && errno != EEXIST) ||
        fchmodat(folder, "upper", (status.st_mode & (ACCESSPERMS | S_ISGID)) | S_IRWXU, 0) < 0 ||
        (mkdirat(folder, "work", 0700) < 0 && errno != EEXIST) || !retire_scratch(folder))
        return fail_errno(err, "cannot prepare %s", layer->path);
    return true;
}

void layer_tidy(const struct layer *layer)
{
    AUTO_CLOSE int folder = layer->lock >= 0 ? open_layer(layer) : -1;
    if (folder >= 0)
        (void)!folder_remove_tree(folder, spent_scratch);
}

void layer_open_up_scratch(const struct layer *layer)
{
    AUTO_CLOSE int folder = layer->lock >= 0 ? open_layer(layer) : -1;
    if (folder >= 0)
        removable_make(folder, "work/work");
}

/* One that cannot be read must not pass for empty, and so be dropped. */
bool layer_holds_changes(const struct layer *layer)
{
    AUTO_CLOSE int folder = open_layer(layer);
    AUTO_FOLDER DIR *upper = folder < 0 ? NULL : folder_open(folder, "upper");
    return folder_next(upper, &(struct folder_entry){0}) ||
           (errno && errno != ENOENT && errno != ENOTDIR);
}

bool layer_is_unmapped(const struct stat *status)
{
    return status->st_uid != geteuid() || status->st_gid != getegid();
}

/* Root has no privileges in the jail. */
bool layer_may_write(int parent, const char *name, const struct stat *status)
{
    return status->st_uid == geteuid() ||
           (geteuid() ? faccessat(parent, name, W_OK, 0) == 0 : status->st_mode & S_IWOTH);
}

/* No folders are made below, since a jail's symlink may have been set aside in their place. */
bool layer_set_aside(const struct layer *layer, int parent, const char *name, const char *path)
{
    char flat[NAME_MAX + 1];
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISCHR(status.st_mode))
        return unlinkat(parent, name, 0) == 0;
    size_t length = strlen(path);
    text_format(flat, sizeof flat, "%s", path + length - SMALLER(length, (size_t)NAME_MAX));
    for (char *slash = flat; (slash = strchr(slash, '/'));)
        *slash = '%';
    AUTO_CLOSE int folder = open_layer(layer);
    if (mkdirat(folder, LAYER_SET_ASIDE, 0700) < 0 && errno != EEXIST)
        return false;
    AUTO_CLOSE int aside = openat(folder, LAYER_SET_ASIDE, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return aside >= 0 && folder_remove_tree(aside, flat) &&
           renameat(parent, name, aside, flat) == 0;
}

/* The rename makes it all or nothing: half a layer would read as other changes. */
bool layer_empty(const struct layer *layer, struct error *err)
{
    AUTO_CLOSE int folder = open_layer(layer);
    if (folder >= 0 && folder_remove_tree(folder, "discarded") &&
        (renameat(folder, "upper", folder, "discarded") == 0 || errno == ENOENT) &&
        folder_remove_tree(folder, "discarded") && folder_remove_tree(folder, "work") &&
        folder_remove_tree(folder, "caches") && folder_remove_tree(folder, "private") &&
        folder_remove_tree(folder, "baseline") && folder_remove_tree(folder, "listing") &&
        folder_remove_tree(folder, LAYER_NIX_STORE) && folder_remove_tree(folder, LAYER_SET_ASIDE))
        return true;
    return fail_errno(err, "cannot empty %s", layer->path);
}

void layer_release(struct layer *layer)
{
    struct error err;
    if (layer->lock >= 0 && layer->is_throwaway && !layer_empty(layer, &err))
        notice("%s", err.text);
    fd_close(&layer->lock);
}

bool layer_discard_homes(const struct project *project, struct error *err)
{
    char path[PATH_MAX];
    AUTO_FOLDER DIR *homes =
        path_join(path, project_home_layers(project), "home") ? folder_open(AT_FDCWD, path) : NULL;
    for (struct folder_entry entry; folder_next(homes, &entry);) {
        struct layer layer;
        text_format(path, sizeof path, "home/%s", entry.name);
        bool emptied = layer_take(&layer, project_home_layers(project), path, LOCK_EX, err) &&
                       layer_empty(&layer, err);
        layer_release(&layer);
        if (!emptied)
            return explain_if_held(err, "home layer");
    }
    return true;
}
