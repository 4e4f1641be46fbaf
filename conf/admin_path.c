#include "conf/admin_path.h"

#include "conf/admin_file.h"

#include <fnmatch.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Asked once, since a directory service can be slow. */
const char *admin_path_account_home(void)
{
    static char home[PATH_MAX];
    static bool is_known;
    const struct passwd *user = is_known ? NULL : getpwuid(getuid());
    if (user && !realpath(user->pw_dir, home))
        home[0] = '\0';
    is_known = true;
    return home;
}

/* A user could point a link of their own anywhere, so only root's are followed. */
static bool follow_roots_links(char *path)
{
    char real[PATH_MAX];
    AUTO_STRINGS struct strings links = {0};
    path_resolve(path, real, &links);
    for (size_t i = 0; i < links.count; i++)
        if (!admin_file_is_roots(links.items[i]))
            return false;
    return !links.count || text_format(path, PATH_MAX, "%s", real);
}

/* `rest` is what is left of the real path below the part of the glob that has matched. */
static bool matches_start(struct span glob, struct span rest)
{
    struct span wanted;
    struct span name;
    if (!span_next_word(&glob, "/", &wanted))
        return true;
    if (span_equals(wanted, "**")) {
        while (!matches_start(glob, rest))
            if (!span_next_word(&rest, "/", &name))
                return false;
        return true;
    }
    char pattern[PATH_MAX];
    char text[NAME_MAX + 1];
    return span_next_word(&rest, "/", &name) &&
           text_format(pattern, sizeof pattern, "%.*s", (int)wanted.length, wanted.data) &&
           text_format(text, sizeof text, "%.*s", (int)name.length, name.data) &&
           !fnmatch(pattern, text, 0) && matches_start(glob, rest);
}

static bool covers_from(const char *base, const char *entry, const char *real)
{
    char folder[PATH_MAX];
    const char *glob = entry + strcspn(entry, "*?[");
    while (*glob && glob > entry && glob[-1] != '/')
        glob--;
    if (!base[0] ||
        !text_format(folder, sizeof folder, "%s/%.*s", base, (int)(glob - entry), entry))
        return false;
    path_normalise(folder);
    return follow_roots_links(folder) && path_is_within(real, folder) &&
           matches_start(span_of(glob), span_of(real + strlen(folder)));
}

bool admin_path_covers(const struct project *project, const char *entry, const char *real)
{
    struct stat home;
    if (entry[0] == '/')
        return covers_from("/", entry, real);
    if (entry[0] != '~')
        return covers_from(project->directory, entry, real) ||
               covers_from(project->workspace, entry, real);
    return covers_from(admin_path_account_home(), entry + 1, real) ||
           (stat(project->home, &home) == 0 && home.st_uid == getuid() &&
            covers_from(project->home, entry + 1, real));
}

bool admin_path_is_project(const struct project *project, const char *workspace)
{
    const char *account = admin_path_account_home();
    return workspace[1] && !(project->home[0] && path_is_within(project->home, workspace)) &&
           !(account[0] && path_is_within(account, workspace));
}
