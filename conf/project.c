#include "conf/project.h"

#include "base/digest.h"

#include <ctype.h>
#include <errno.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

enum {
    LONGEST_NAME = 64,
    HASH_DIGITS = 12,
};

void project_name(const char *workspace, char out[NAME_MAX])
{
    const char *name = workspace[1] ? path_basename(workspace) : "root";
    size_t length = strnlen(name, LONGEST_NAME);
    for (size_t i = 0; i < length; i++) {
        bool plain = isalnum((unsigned char)name[i]) || (i > 0 && strchr(".-", name[i]));
        out[i] = (char)(plain ? name[i] : '_');
    }
    char digest[DIGEST_TEXT_SIZE];
    digest_text((const struct span[]){span_of(workspace)}, 1, digest);
    text_format(out + length, NAME_MAX - length, "-%.*s", HASH_DIGITS, digest);
}

static void locate_home(char *home)
{
    const char *named = getenv("HOME");
    if (!named || named[0] != '/') {
        const struct passwd *user = getpwuid(getuid());
        named = user ? user->pw_dir : NULL;
    }
    if (!named || !realpath(named, home))
        home[0] = '\0';
}

static bool locate_state(struct project *project, struct error *err)
{
    const char *named = getenv("SANDY_HOME");
    bool fits;
    if (named && named[0] == '/')
        fits = text_format(project->state, sizeof project->state, "%s", named);
    else if (named && named[0])
        fits = path_join(project->state, project->workspace, named);
    else if (project->home[0])
        fits = path_join(project->state, project->home, ".sandy");
    else
        return fail(err, "there is no home folder to keep the audit log in; set SANDY_HOME");
    char real[PATH_MAX];
    if (fits && (path_resolve(project->state, real, NULL) || errno == ENOENT))
        text_format(project->state, sizeof project->state, "%s", real);
    return fits ? true : fail(err, "the path of the state folder is too long");
}

bool project_locate(struct project *project, struct error *err)
{
    if (!getcwd(project->workspace, sizeof project->workspace))
        return fail_errno(err, "cannot find the working directory");
    locate_home(project->home);
    if (!locate_state(project, err))
        return false;
    char name[NAME_MAX];
    project_name(project->workspace, name);
    if (!text_format(project->folder, PATH_MAX, "%s/sandboxes/%s", project->state, name))
        return fail(err, "the path of the state folder is too long");
    return true;
}

bool project_absolute_path(const struct project *project, const char *given, char *path,
                           struct error *err)
{
    bool in_home = !strcmp(given, "~") || text_starts_with(given, "~/");
    if (given[0] == '$' || (given[0] == '~' && !in_home))
        return fail(
            err, "%s: only ~/ is expanded in a path; for a file of that name, write ./ before it",
            given);
    if (in_home && !project->home[0])
        return fail(err, "%s: there is no home folder", given);
    const char *base = in_home ? project->home : given[0] == '/' ? "" : project->workspace;
    const char *separator = in_home || given[0] == '/' ? "" : "/";
    return text_format(path, PATH_MAX, "%s%s%s", base, separator, given + in_home) ||
           fail(err, "the path is too long");
}

static bool leaves(const char *tree, const char *link, const char *real)
{
    return path_is_within(link, tree) && !path_is_within(real, tree);
}

bool project_check_links(const struct project *project, const char *path,
                         const struct strings *trees, struct error *err)
{
    char real[PATH_MAX];
    AUTO_STRINGS struct strings links = {0};
    if (!path_resolve(path, real, &links) && (errno == ENOMEM || errno == ENAMETOOLONG))
        return fail_errno(err, "cannot resolve %s", path);
    for (size_t i = 0; i < links.count; i++) {
        bool escapes = leaves(project->workspace, links.items[i], real);
        for (size_t t = 0; trees && t < trees->count; t++)
            escapes |= leaves(trees->items[t], links.items[i], real);
        if (escapes)
            return fail(err,
                        "%s is a link that a jail can change, and leads to %s; if you mean that, "
                        "name it directly",
                        links.items[i], real);
    }
    return true;
}
