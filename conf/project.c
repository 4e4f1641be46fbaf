#include "conf/project.h"

#include "base/atomic_file.h"
#include "base/digest.h"
#include "base/folder.h"
#include "conf/repository.h"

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
        fits = path_join(project->state, project->directory, named);
    else if (project->home[0])
        fits = path_join(project->state, project->home, ".sandy");
    else
        return fail(err, "there is no home folder to keep the audit log in; set SANDY_HOME");
    char real[PATH_MAX];
    if (fits && (path_resolve(project->state, real, NULL) || errno == ENOENT))
        text_format(project->state, sizeof project->state, "%s", real);
    return fits ? true : fail(err, "the path of the state folder is too long");
}

bool project_state_folder(const struct project *project, const char *workspace, char out[PATH_MAX])
{
    char name[NAME_MAX];
    project_name(workspace, name);
    return path_join(out, project->state, "sandboxes") && path_append(out, name);
}

bool project_make_state_folder(const struct project *project, const char *workspace,
                               struct error *err)
{
    char folder[PATH_MAX];
    char file[PATH_MAX];
    if (!project_state_folder(project, workspace, folder) ||
        !path_join(file, folder, PROJECT_PATH_FILE))
        return fail(err, "the path of the state folder is too long");
    return access(file, F_OK) == 0 || (path_make_folders(folder, 0700, err) &&
                                       (atomic_file_write_path(file, 0600, span_of(workspace)) ||
                                        fail_errno(err, "cannot write %s", file)));
}

static bool has_entries(const char *parent, const char *name)
{
    char path[PATH_MAX];
    AUTO_FOLDER DIR *folder = path_join(path, parent, name) ? opendir(path) : NULL;
    return folder_next(folder, &(struct folder_entry){0});
}

/*
 * An overlay's paths start at its own workspace, and a home layer has its own logins. So a
 * subfolder that has been a workspace keeps those layers (see files/layer/layer.h) until they are
 * empty.
 */
static void choose_root(struct project *project, const char *root)
{
    const char *kept = project->directory_folder;
    if (strcmp(root, project->directory) != 0) {
        project->has_directory_overlay = has_entries(kept, "overlay/upper");
        project->has_directory_home =
            has_entries(kept, "home/0/upper") || has_entries(kept, "home/0/caches");
    }
    text_format(project->workspace, PATH_MAX, "%s",
                project->has_directory_overlay ? project->directory : root);
}

static bool choose_given(struct project *project, const char *chosen, struct error *err)
{
    char path[PATH_MAX];
    if (!project_absolute_path(project, chosen, path, err))
        return fail_within(err, "--workspace");
    if (!realpath(path, project->workspace))
        return fail_errno(err, "--workspace %s", chosen);
    if (!path_is_within(project->directory, project->workspace))
        return fail(err, "--workspace %s: it must be the working directory or a folder above it",
                    chosen);
    if (!path_is_within(project->workspace, project->outermost))
        memcpy(project->outermost, project->workspace, PATH_MAX);
    return true;
}

bool project_locate(struct project *project, const char *chosen, struct error *err)
{
    *project = (struct project){0};
    if (!getcwd(project->directory, sizeof project->directory))
        return fail_errno(err, "cannot find the working directory");
    locate_home(project->home);
    if (!locate_state(project, err))
        return false;
    if (!project_state_folder(project, project->directory, project->directory_folder))
        return fail(err, "the path of the state folder is too long");
    struct repository_roots roots;
    repository_find_roots(project->directory, project->home, &roots);
    memcpy(project->outermost, roots.outermost, PATH_MAX);
    if (!chosen)
        choose_root(project, roots.nearest);
    else if (!choose_given(project, chosen, err))
        return false;
    return project_state_folder(project, project->workspace, project->folder) ||
           fail(err, "the path of the state folder is too long");
}

bool project_next_folder(const struct project *project, char folder[PATH_MAX])
{
    size_t length = strlen(folder);
    if (!project->directory[length])
        return false;
    length = length ? length + 1 + strcspn(project->directory + length + 1, "/")
                    : strlen(project->outermost);
    return text_format(folder, PATH_MAX, "%.*s", (int)length, project->directory);
}

bool project_relative_path(const struct project *project, const char *folder, const char *name,
                           char out[PATH_MAX])
{
    struct span below = span_from(span_of(project->directory), strlen(folder));
    out[0] = '\0';
    for (struct span word; span_next_word(&below, "/", &word);)
        if (!path_append(out, ".."))
            return false;
    return path_append(out, name);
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
    const char *base = in_home ? project->home : given[0] == '/' ? "" : project->directory;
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
        bool escapes = leaves(project->workspace, links.items[i], real) ||
                       leaves(project->outermost, links.items[i], real);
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
