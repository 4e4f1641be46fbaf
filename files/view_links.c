#include "files/view_links.h"

#include "base/checked_stat.h"
#include "base/path.h"

bool view_put_link(struct view *view, const char *path, bool is_fallback, struct error *err)
{
    char target[PATH_MAX];
    ssize_t length = checked_readlink(path, target, sizeof target);
    struct view_entry link = {
        VIEW_LINK, path, {target, (size_t)length}, .is_fallback = is_fallback};
    return length <= 0 || view_put(view, link, err);
}

bool view_put_resolved(struct view *view, struct view_entry entry, struct error *err)
{
    char real[PATH_MAX];
    AUTO_STRINGS struct strings links = {0};
    if (!path_resolve(entry.path, real, &links))
        return true;
    for (size_t i = 0; i < links.count; i++)
        if (!view_put_link(view, links.items[i], false, err))
            return false;
    entry.path = real;
    return view_put(view, entry, err);
}
