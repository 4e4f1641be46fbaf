#include "files/given_paths.h"

#include "base/checked_stat.h"
#include "base/path.h"
#include "files/listed_grants.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const enum option_id path_options[] = {
    OPTION_WRITE,  OPTION_READ,      OPTION_HIDE,        OPTION_PROTECT,
    OPTION_HOLD,   OPTION_UNPROTECT, OPTION_UNIX_SOCKET, OPTION_WRITE_IF_PRESENT,
    OPTION_REOPEN, OPTION_DEVICE};

static bool add_value(struct glob_walk *walk, const struct project *project, enum option_id option,
                      const char *value)
{
    char path[PATH_MAX];
    if (!project_absolute_path(project, value, path, walk->err))
        return false;
    const char *wildcard = strpbrk(value, "*?[");
    struct stat status;
    bool is_plain = !wildcard || checked_lstat(path, &status) == 0;
    if (is_plain ? !strings_add(&walk->found->of[option], path)
                 : option == OPTION_DEVICE && !strings_add(&walk->found->unmatched_devices, value))
        return fail_memory(walk->err);
    if (!wildcard)
        return true;
    while (wildcard > value && wildcard[-1] != '/')
        wildcard--;
    path[strlen(path) - strlen(wildcard)] = '\0';
    return glob_walk_add(walk, option, value, path, wildcard);
}

bool given_paths_expand(struct given_paths *paths, const struct config *config,
                        const struct project *project, struct error *err)
{
    *paths = (struct given_paths){0};
    struct glob_walk walk = {.found = paths, .path = "/", .err = err};
    bool expanded = true;
    for (size_t o = 0; o < COUNT_OF(path_options); o++) {
        const struct settings *settings = &config->settings[path_options[o]];
        for (size_t i = 0; expanded && i < settings->count; i++)
            expanded = add_value(&walk, project, path_options[o], settings->items[i].value) ||
                       fail_within(err, "%s", settings->items[i].source);
    }
    return glob_walk_finish(&walk, expanded) &&
           listed_grants_select(paths->of, config, project, err);
}

bool given_paths_hide(const struct given_paths *paths, const char *path)
{
    const struct strings *hidden = &paths->of[OPTION_HIDE];
    char real[PATH_MAX];
    char real_hidden[PATH_MAX];
    for (size_t i = 0; i < hidden->count; i++)
        if (path_is_within(path, hidden->items[i]) ||
            (checked_realpath(path, real) && checked_realpath(hidden->items[i], real_hidden) &&
             path_is_within(real, real_hidden)))
            return true;
    return false;
}

void given_paths_clear(struct given_paths *paths)
{
    for (size_t i = 0; i < COUNT_OF(path_options); i++) {
        strings_clear(&paths->of[path_options[i]]);
        strings_clear(&paths->globs[path_options[i]]);
    }
    strings_clear(&paths->unmatched_devices);
}
