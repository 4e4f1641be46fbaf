#include "files/git/path.h"

#include "base/path.h"
#include "base/text.h"

#include <string.h>

static enum git_role role_of_name(const char *name)
{
    static const struct {
        const char *name;
        enum git_role role;
    } roles[] = {
        {"index", GIT_ROLE_INDEX},
        {"HEAD", GIT_ROLE_HEAD},
        {"packed-refs", GIT_ROLE_PACKED_REFS},
        {"COMMIT_EDITMSG", GIT_ROLE_NOTE},
        {"FETCH_HEAD", GIT_ROLE_NOTE},
        {"ORIG_HEAD", GIT_ROLE_NOTE},
        {"AUTO_MERGE", GIT_ROLE_NOTE},
    };
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (!strcmp(name, roles[i].name))
            return roles[i].role;
    return GIT_ROLE_OTHER;
}

static enum git_role role_in_objects(const char *rest)
{
    size_t length = strcspn(rest, "/");
    if (span_equals((struct span){rest, length}, "pack") ||
        (length == 2 && strspn(rest, "0123456789abcdef") == 2))
        return GIT_ROLE_OBJECT;
    return !strcmp(rest, "info/packs") || !strcmp(rest, "info/commit-graph") ? GIT_ROLE_NOTE
                                                                             : GIT_ROLE_OTHER;
}

/* GIT_ROLE_NONE unless `rest` starts with one of the folders of a store. */
static enum git_role role_in_store(const char *rest)
{
    if (text_starts_with(rest, "objects/"))
        return role_in_objects(rest + strlen("objects/"));
    if (text_starts_with(rest, "refs/"))
        return text_starts_with(rest, "refs/remotes/") ? GIT_ROLE_NOTE : GIT_ROLE_REF;
    if (text_starts_with(rest, "reftable/"))
        return GIT_ROLE_PACKED_REFS;
    /* The stash's reflog is the list of stashes. */
    if (text_starts_with(rest, "logs/"))
        return strcmp(rest, "logs/refs/stash") != 0 ? GIT_ROLE_NOTE : GIT_ROLE_REF;
    return strcmp(rest, "info/refs") != 0 ? GIT_ROLE_NONE : GIT_ROLE_NOTE;
}

struct git_path git_path_of(const char *path)
{
    const char *suffix = strstr(path, ".git/");
    if (!suffix)
        return (struct git_path){GIT_ROLE_NONE, 0, 0};
    struct git_path git = {.folder_length = (size_t)(suffix - path) + strlen(".git")};
    for (const char *slash = path + git.folder_length; slash; slash = strchr(slash + 1, '/')) {
        git.store_length = (size_t)(slash + 1 - path);
        if ((git.role = role_in_store(slash + 1)))
            return git;
    }
    git.role = role_of_name(path_basename(path));
    return git;
}
