#include "files/layer/merge.h"

#include "base/fd.h"
#include "base/folder.h"
#include "files/layer/outdated.h"
#include "files/layer/removable.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

enum {
    DEEPEST = 128 /* each level takes two descriptors */
};

struct merge {
    const struct layer *other;
    char path[PATH_MAX];
    unsigned depth;
    bool has_set_aside;
};

static bool merge_entry(struct merge *merge, int from, int to, const char *name);

static bool merge_content(struct merge *merge, DIR *from, int to)
{
    size_t length = strlen(merge->path);
    bool is_merged = true;
    merge->depth++;
    for (struct folder_entry entry; is_merged && folder_next(from, &entry);) {
        text_append(merge->path, sizeof merge->path, "%s%s", length ? "/" : "", entry.name);
        is_merged = merge_entry(merge, dirfd(from), to, entry.name);
        merge->path[length] = '\0';
    }
    merge->depth--;
    return is_merged;
}

static bool keep_newer(struct merge *merge, int from, int to, const char *name, bool from_is_newer)
{
    merge->has_set_aside = true;
    return layer_set_aside(merge->other, from_is_newer ? to : from, name, merge->path) &&
           (!from_is_newer || renameat(from, name, to, name) == 0);
}

/* A folder that replaces the host's cannot take the entries of one that adds to it. */
static bool merge_entry(struct merge *merge, int from, int to, const char *name)
{
    struct stat theirs;
    struct stat ours;
    if (fstatat(from, name, &theirs, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT;
    if (fstatat(to, name, &ours, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT && renameat(from, name, to, name) == 0;
    if (S_ISDIR(theirs.st_mode) && S_ISDIR(ours.st_mode) && merge->depth < DEEPEST) {
        AUTO_FOLDER DIR *source = folder_open(from, name);
        AUTO_FOLDER DIR *target = folder_open(to, name);
        if (!source || !target)
            return false;
        if (system_is_opaque_folder(dirfd(source)) == system_is_opaque_folder(dirfd(target)))
            return merge_content(merge, source, dirfd(target)) &&
                   unlinkat(from, name, AT_REMOVEDIR) == 0;
    }
    return keep_newer(merge, from, to, name, time_is_before(ours.st_mtim, theirs.st_mtim));
}

static bool has_part(int homes, const char *name, const char *part)
{
    char path[PATH_MAX];
    return path_join(path, name, part) && faccessat(homes, path, F_OK, 0) == 0;
}

static bool merge_part(struct merge *merge, int from, int to, const char *part)
{
    if (faccessat(from, part, F_OK, 0) < 0)
        return errno == ENOENT;
    /* The parts have files of the same name, which must not be set aside over each other. */
    text_format(merge->path, sizeof merge->path, "%s", strcmp(part, "upper") != 0 ? part : "");
    removable_make(from, part);
    removable_make(to, part);
    return merge_entry(merge, from, to, part);
}

/* A move renews the time by which outdated files are found, so those go first. */
static void merge_layer(const struct layer *layer, const struct layer *other, const char *home)
{
    layer_outdated_settle(other, home, false, true);
    struct merge merge = {.other = other};
    AUTO_CLOSE int from = open(other->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int to = open(layer->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (!merge_part(&merge, from, to, "upper") || !merge_part(&merge, from, to, "caches") ||
        !merge_part(&merge, from, to, "private"))
        notice("cannot merge the home layer %s into the project's: %s", other->path,
               strerror(errno));
    else if (merge.has_set_aside)
        notice("merged a second home layer into the project's; where both had a file, the older "
               "one is now in %s/" LAYER_SET_ASIDE,
               other->path);
}

void layer_merge_homes(const struct layer *layer, const struct project *project)
{
    char path[PATH_MAX];
    AUTO_FOLDER DIR *homes =
        path_join(path, project_home_layers(project), "home") ? folder_open(AT_FDCWD, path) : NULL;
    for (struct folder_entry entry; homes && folder_next(homes, &entry);) {
        struct layer other;
        uint64_t number;
        if (!span_to_number(span_of(entry.name), LAYER_MOST_HOMES, &number) || !number ||
            (!has_part(dirfd(homes), entry.name, "upper") &&
             !has_part(dirfd(homes), entry.name, "caches")))
            continue;
        if (layer_take(&other, path, entry.name, LOCK_EX, &(struct error){0}))
            merge_layer(layer, &other, project->home);
        layer_release(&other);
    }
}
