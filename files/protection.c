#include "files/protection.h"

#include "base/path_copy.h"
#include "base/text.h"
#include "files/held/store.h"
#include "files/path_glob.h"

#include <errno.h>
#include <string.h>

bool protection_is_lifted(const struct protection *protection, const char *path)
{
    return path_is_within_any(path, &protection->lifted);
}

static void remember(struct protection *protection, struct strings *list, const char *path,
                     enum protection_class class)
{
    if (protection_is_lifted(protection, path))
        return;
    bool is_new = !map_get(&protection->known, span_of(path));
    if (!strings_add(&protection->of_class[class], path) ||
        (is_new && !(strings_add(list, path) &&
                     map_add(&protection->known, span_of(path), list->items[list->count - 1]))))
        error_set(&protection->failure, "out of memory");
}

static void add_pair(struct protection *protection, const char *from, const char *to)
{
    if (!strings_add(&protection->references, from) || !strings_add(&protection->references, to))
        error_set(&protection->failure, "out of memory");
}

static void add_way(struct protection *protection, const char *from, const struct strings *links,
                    const char *real)
{
    for (size_t i = 0; i < links->count; i++) {
        add_pair(protection, from, links->items[i]);
        from = links->items[i];
    }
    add_pair(protection, from, real);
}

void protection_add_reference(struct protection *protection, const char *from, const char *path)
{
    char real[PATH_MAX];
    AUTO_STRINGS struct strings links = {0};
    if (path_resolve(path, real, &links) || errno == ENOENT || errno == ENOTDIR)
        add_way(protection, from, &links, real);
}

bool protection_leads_into(const struct protection *protection, const char *folder)
{
    const struct strings *pairs = &protection->references;
    for (size_t i = 0; i + 1 < pairs->count; i += 2)
        if (!path_is_within(pairs->items[i], folder) &&
            path_is_within(pairs->items[i + 1], folder) &&
            !protection_is_lifted(protection, pairs->items[i + 1]))
            return true;
    return false;
}

void protection_add(struct protection *protection, const char *path)
{
    protection_add_as(protection, path, CLASS_LOCKED);
}

void protection_add_as(struct protection *protection, const char *path, enum protection_class class)
{
    char real[PATH_MAX];
    AUTO_STRINGS struct strings links = {0};
    bool exists = path_resolve(path, real, &links);
    bool is_absent = !exists && (errno == ENOENT || errno == ENOTDIR);
    bool is_closed = !exists && errno == EACCES;
    /* A folder that cannot be entered could be made to, and a loop of links leads nowhere. */
    if (is_closed)
        exists = path_to_parent(real);
    else if (!exists && !is_absent && errno != ELOOP)
        error_set_errno(&protection->failure, "cannot protect %s", path);
    if (links.count == 1 && protection->project_folder &&
        held_store_is_placeholder(protection->project_folder, links.items[0])) {
        remember(protection, &protection->absent, links.items[0], class);
        return;
    }
    if (protection_is_lifted(protection, real))
        return;
    for (size_t i = 0; i < links.count; i++)
        remember(protection, &protection->present, links.items[i], CLASS_LOCKED);
    if (links.count && (exists || is_absent))
        add_way(protection, links.items[0], &links, real);
    if (exists || is_absent)
        remember(protection, exists ? &protection->present : &protection->absent, real,
                 links.count || is_closed ? CLASS_LOCKED : class);
    if (exists && class == CLASS_HELD && !strings_add(&protection->found_held, real))
        error_set(&protection->failure, "out of memory");
}

void protection_add_link(struct protection *protection, const char *link)
{
    remember(protection, &protection->present, link, CLASS_LOCKED);
}

void protection_add_missing(struct protection *protection, const char *path,
                            enum protection_class class)
{
    remember(protection, &protection->absent, path, class);
}

/* The simple kind is also an absent name, so it is watched for, and refused by every back end. */
static bool is_simple(const char *glob)
{
    return !strpbrk(glob, "/?[\\") && !strstr(glob, "**");
}

void protection_add_glob(struct protection *protection, const char *folder, const char *glob,
                         enum protection_class class)
{
    char path[PATH_MAX];
    if (!strings_add(&protection->globs[class], folder) ||
        !strings_add(&protection->globs[class], glob))
        error_set(&protection->failure, "out of memory");
    if (is_simple(glob) && path_join(path, folder, glob))
        remember(protection, &protection->absent, path, CLASS_OF_FOLDER);
}

size_t protection_match_glob(const struct protection *protection, const char *path,
                             enum protection_class class)
{
    const struct strings *globs = &protection->globs[class];
    size_t shortest = 0;
    for (size_t i = 0; i + 1 < globs->count; i += 2) {
        size_t length = path_glob_match(globs->items[i], globs->items[i + 1], path);
        shortest = length && (!shortest || length < shortest) ? length : shortest;
    }
    return shortest;
}

bool protection_is_new_match(const struct protection *protection, const char *path)
{
    for (size_t class = 0; class < CLASS_COUNT; class ++) {
        const struct strings *globs = &protection->globs[class];
        for (size_t i = 0; i + 1 < globs->count; i += 2)
            if (!is_simple(globs->items[i + 1]) &&
                path_glob_match(globs->items[i], globs->items[i + 1], path) == strlen(path))
                return protection_covering(protection, path) == path;
    }
    return false;
}

/* Whether a well-known glob, such as settings*.json, is protected in the path's folder. */
static bool matches_known_glob(const struct protection *protection, const char *path)
{
    char glob[PATH_MAX];
    const struct protected_name *known = protected_name_at(path, "");
    return known && text_format(glob, sizeof glob, "%s", path) && path_to_parent(glob) &&
           path_append(glob, known->name) && map_get(&protection->known, span_of(glob));
}

const char *protection_covering(const struct protection *protection, const char *path)
{
    char prefix[PATH_MAX];
    if (protection_is_lifted(protection, path) || !path_copy(prefix, sizeof prefix, path))
        return NULL;
    const char *found = map_get(&protection->known, span_of(prefix));
    while (!found && path_to_parent(prefix))
        found = map_get(&protection->known, span_of(prefix));
    bool matches = !found && (matches_known_glob(protection, path) ||
                              protection_match_glob(protection, path, CLASS_LOCKED) ||
                              protection_match_glob(protection, path, CLASS_HELD));
    return matches ? path : found;
}

void protection_clear(struct protection *protection)
{
    strings_clear(&protection->lifted);
    strings_clear(&protection->present);
    strings_clear(&protection->absent);
    strings_clear(&protection->links);
    strings_clear(&protection->channels);
    for (size_t class = 0; class < CLASS_COUNT; class ++) {
        strings_clear(&protection->of_class[class]);
        strings_clear(&protection->globs[class]);
    }
    strings_clear(&protection->found_held);
    strings_clear(&protection->git_configs);
    strings_clear(&protection->references);
    map_clear(&protection->known, NULL);
}
