#include "files/protection.h"

#include "base/text.h"
#include "files/protected_names.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

bool protection_knows_name(const char *path)
{
    const char *name = path_basename(path);
    const char folder[] = "/" AGENT_FOLDER "/";
    bool in_agent_folder =
        (size_t)(name - path) >= strlen(folder) && text_starts_with(name - strlen(folder), folder);
    return protected_name_matches(name) || (in_agent_folder && protected_name_matches_agent(name));
}

bool protection_is_lifted(const struct protection *protection, const char *path)
{
    return path_is_within_any(path, &protection->lifted);
}

static void remember(struct protection *protection, struct strings *list, const char *path)
{
    if (protection_is_lifted(protection, path) || map_get(&protection->known, span_of(path)))
        return;
    if (!strings_add(list, path) ||
        !map_add(&protection->known, span_of(path), list->items[list->count - 1]))
        error_set(&protection->failure, "out of memory");
}

void protection_add(struct protection *protection, const char *path)
{
    char real[PATH_MAX];
    AUTO_STRINGS struct strings links = {0};
    bool exists = path_resolve(path, real, &links);
    bool is_absent = !exists && (errno == ENOENT || errno == ENOTDIR);
    /* A folder that cannot be entered could be made to, and a loop of links leads nowhere. */
    if (!exists && errno == EACCES)
        exists = path_to_parent(real);
    else if (!exists && !is_absent && errno != ELOOP)
        error_set_errno(&protection->failure, "cannot protect %s", path);
    if (protection_is_lifted(protection, real))
        return;
    for (size_t i = 0; i < links.count; i++)
        remember(protection, &protection->present, links.items[i]);
    if (exists || is_absent)
        remember(protection, exists ? &protection->present : &protection->absent, real);
}

const char *protection_covering(const struct protection *protection, const char *path)
{
    char prefix[PATH_MAX];
    if (protection_is_lifted(protection, path) || !text_format(prefix, sizeof prefix, "%s", path))
        return NULL;
    const char *found = map_get(&protection->known, span_of(prefix));
    if (!found && !fnmatch(AGENT_SETTINGS, path_basename(path), 0) && path_to_parent(prefix) &&
        path_append(prefix, AGENT_SETTINGS) && map_get(&protection->known, span_of(prefix)))
        return path;
    while (!found && path_to_parent(prefix))
        found = map_get(&protection->known, span_of(prefix));
    return found;
}

void protection_clear(struct protection *protection)
{
    strings_clear(&protection->lifted);
    strings_clear(&protection->present);
    strings_clear(&protection->absent);
    strings_clear(&protection->links);
    strings_clear(&protection->channels);
    map_clear(&protection->known, NULL);
}
