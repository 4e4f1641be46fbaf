#include "files/listed_grants.h"

#include "base/checked_stat.h"
#include "base/folder.h"

#include <string.h>

enum {
    SOCKET_SEARCH_DEPTH = 3
};

/* The jail has its own of these. Such lists often name /dev/null and /dev/stdout. */
static bool is_jails_own(const char *path, const char *real)
{
    static const char *const own[] = {
        "/dev",     "/dev/null", "/dev/zero",  "/dev/full",   "/dev/random", "/dev/urandom",
        "/dev/tty", "/dev/ptmx", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/run",
    };
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (!strcmp(path, own[i]) || !strcmp(real, own[i]))
            return true;
    return path_is_within(real, "/proc") || path_is_within(real, "/dev/pts") ||
           path_is_within(path, "/dev/fd");
}

static bool select_writes(struct strings paths[OPTION_COUNT], const struct project *project)
{
    const struct strings *listed = &paths[OPTION_WRITE_IF_PRESENT];
    for (size_t i = 0; i < listed->count; i++) {
        char real[PATH_MAX];
        if (checked_realpath(listed->items[i], real) && !is_jails_own(listed->items[i], real) &&
            !path_is_within(real, project->state) &&
            !strings_add(&paths[OPTION_WRITE], listed->items[i]))
            return false;
    }
    return true;
}

/* Follows no symlink. The control sockets in the state folder are for no jail. */
static bool add_sockets_in(struct strings *sockets, const char *path, const char *state,
                           unsigned depth)
{
    char real[PATH_MAX];
    bool is_searched = checked_realpath(path, real) && !path_is_within(real, state);
    AUTO_FOLDER DIR *folder = is_searched ? checked_opendir(path) : NULL;
    for (struct folder_entry entry; folder_next(folder, &entry);) {
        char inner[PATH_MAX];
        if (!path_join(inner, path, entry.name))
            continue;
        if ((entry.type == DT_SOCK && !strings_add(sockets, inner)) ||
            (entry.type == DT_DIR && depth && !add_sockets_in(sockets, inner, state, depth - 1)))
            return false;
    }
    return true;
}

/* A mistake in a path that was just typed must stay an error. */
static bool was_typed(const struct config *config, const struct project *project, const char *path)
{
    const struct settings *given = &config->settings[OPTION_UNIX_SOCKET];
    for (size_t i = 0; i < given->count; i++) {
        char typed[PATH_MAX];
        if (!strcmp(given->items[i].source, "--unix-socket") &&
            project_absolute_path(project, given->items[i].value, typed, &(struct error){0}) &&
            !strcmp(typed, path))
            return true;
    }
    return false;
}

static bool select_sockets(struct strings paths[OPTION_COUNT], const struct config *config,
                           const struct project *project)
{
    AUTO_STRINGS struct strings listed = paths[OPTION_UNIX_SOCKET];
    struct strings *sockets = &paths[OPTION_UNIX_SOCKET];
    *sockets = (struct strings){0};
    for (size_t i = 0; i < listed.count; i++) {
        const char *path = listed.items[i];
        struct stat status;
        mode_t mode = checked_stat(path, &status) == 0 ? status.st_mode : 0;
        bool is_kept = S_ISSOCK(mode) || S_ISFIFO(mode) || was_typed(config, project, path);
        if (is_kept ? !strings_add(sockets, path)
                    : S_ISDIR(mode) &&
                          !add_sockets_in(sockets, path, project->state, SOCKET_SEARCH_DEPTH))
            return false;
    }
    return true;
}

bool listed_grants_select(struct strings paths[OPTION_COUNT], const struct config *config,
                          const struct project *project, struct error *err)
{
    return (select_writes(paths, project) && select_sockets(paths, config, project)) ||
           fail_memory(err);
}
