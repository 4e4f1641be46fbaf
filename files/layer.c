#include "files/layer.h"

#include "base/fd.h"
#include "base/folder.h"
#include "files/removable.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_CONCURRENT_RUNS = 1024
};

/* A held layer fails with the code EWOULDBLOCK. */
static bool take(struct layer *layer, const char *state, const char *name, struct error *err)
{
    char lock[PATH_MAX];
    *layer = (struct layer){.lock = -1};
    if (!path_join(layer->path, state, name) || !path_join(lock, layer->path, "lock"))
        return fail_errno(err, "cannot use %s", state);
    if (!path_make_folders(layer->path, 0700, err))
        return false;
    layer->lock = open(lock, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (layer->lock >= 0 && flock(layer->lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    fd_close(&layer->lock);
    return fail_errno(err, "cannot lock %s", layer->path);
}

bool layer_take_home(struct layer *layer, const struct project *project, bool throwaway,
                     struct error *err)
{
    for (unsigned number = 0; number < MOST_CONCURRENT_RUNS; number++) {
        char name[32];
        text_format(name, sizeof name, "home/%s%u", throwaway ? "fresh-" : "", number);
        if (take(layer, throwaway ? project->folder : project_home_layers(project), name, err)) {
            layer->is_throwaway = throwaway;
            return !throwaway || layer_empty(layer, err);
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
    return take(layer, project->folder, "overlay", err) || explain_if_held(err, "overlay");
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
    if (folder < 0)
        return;
    removable_make(folder, "work/work");
    (void)!folder_remove_tree(folder, spent_scratch);
}

bool layer_holds_changes(const struct layer *layer)
{
    AUTO_CLOSE int folder = open_layer(layer);
    AUTO_FOLDER DIR *upper = folder_open(folder, "upper");
    return folder_next(upper, &(struct folder_entry){0});
}

/* The rename makes it all or nothing: half a layer would read as other changes. */
bool layer_empty(const struct layer *layer, struct error *err)
{
    AUTO_CLOSE int folder = open_layer(layer);
    if (folder >= 0 && folder_remove_tree(folder, "discarded") &&
        (renameat(folder, "upper", folder, "discarded") == 0 || errno == ENOENT) &&
        folder_remove_tree(folder, "discarded") && folder_remove_tree(folder, "work") &&
        folder_remove_tree(folder, "caches") && folder_remove_tree(folder, "baseline") &&
        folder_remove_tree(folder, "listing"))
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
        bool emptied =
            take(&layer, project_home_layers(project), path, err) && layer_empty(&layer, err);
        layer_release(&layer);
        if (!emptied)
            return explain_if_held(err, "home layer");
    }
    return true;
}
