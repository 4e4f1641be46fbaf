#include "jail/linux/init/covers.h"

#include "base/fd.h"
#include "jail/linux/init/mount_api.h"

#include <fcntl.h>
#include <sys/stat.h>

static const char empty_file[] = "empty-file";
static const char empty_folder[] = "empty-folder";

static bool has_content(const struct view_entry *entry)
{
    return entry->kind == VIEW_FILE || entry->stand_in_mode || entry->takes_writes;
}

bool covers_write_sources(int sources, const struct view *view)
{
    for (size_t i = 0; i < view->count; i++) {
        char name[32];
        const struct view_entry *entry = view->entries[i];
        if (has_content(entry) && text_format(name, sizeof name, "%zu", i) &&
            !file_create(sources, name, 0644 | entry->stand_in_mode, entry->content))
            return false;
    }
    return file_create(sources, empty_file, 0644, span_of("")) &&
           mkdirat(sources, empty_folder, 0700) == 0;
}

bool covers_apply_to(const struct view_entry *entry)
{
    return entry->kind == VIEW_HIDE || entry->kind == VIEW_FILE || entry->is_protected;
}

int covers_make_empty_folder(int sources)
{
    return mount_clone_path(sources, empty_folder, MOUNT_READ_ONLY);
}

int covers_make(int sources, const struct view *view, size_t index, int target)
{
    /* A copy of what the jail already sees there can reveal nothing. */
    if (view->entries[index]->is_protected)
        return mount_clone(target, MOUNT_READ_ONLY);
    char name[32];
    struct stat status;
    if (fstat(target, &status) < 0)
        return -1;
    if (view->entries[index]->discards_writes && !S_ISDIR(status.st_mode))
        return mount_clone_path(AT_FDCWD, "/dev/null", MOUNT_READ_ONLY | MOUNT_WITH_DEVICES);
    if (has_content(view->entries[index]) && !S_ISDIR(status.st_mode))
        text_format(name, sizeof name, "%zu", index);
    else
        text_format(name, sizeof name, "%s", S_ISDIR(status.st_mode) ? empty_folder : empty_file);
    bool is_writable = view->entries[index]->takes_writes && !S_ISDIR(status.st_mode);
    return mount_clone_path(sources, name, is_writable ? MOUNT_WRITABLE : MOUNT_READ_ONLY);
}
