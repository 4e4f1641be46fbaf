#include "files/mount_point_names.h"

#include "conf/values.h"

#include <string.h>

static const char names[] = ".gitconfig,.profile,.bashrc,.bash_profile,.zshrc,.zprofile";

/* One that is listed twice is locked for another reason too, such as --protect. */
static bool is_listed_once(const struct strings *paths, const char *path)
{
    size_t count = 0;
    for (size_t i = 0; i < paths->count; i++)
        count += !strcmp(paths->items[i], path);
    return count == 1;
}

bool mount_point_names_hold(struct protection *protection, struct error *err)
{
    struct strings *locked = &protection->of_class[CLASS_LOCKED];
    for (size_t i = locked->count; i-- > 0;) {
        const char *path = locked->items[i];
        const char *name = path_basename(path);
        bool is_in_home = protection->home[0] && path_relative_to(path, protection->home) == name;
        if (!value_lists(names, name) || is_in_home ||
            !strings_contain(&protection->absent, path) || !is_listed_once(locked, path))
            continue;
        if (!strings_add(&protection->of_class[CLASS_HELD], path))
            return fail_memory(err);
        strings_remove(locked, i);
    }
    return true;
}
