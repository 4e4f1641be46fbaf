#include "jail/commands/shared_history.h"

#include "base/fd.h"

#include <string.h>

static bool read_text(const struct started_command *command, const char *folder, const char *name,
                      struct buffer *text)
{
    char path[PATH_MAX];
    AUTO_CLOSE int fd =
        path_join(path, folder, name) ? program_tree_open(&command->tree, path) : -1;
    bool is_read = fd >= 0 && fd_read_all(fd, text);
    buffer_add_u8(text, '\0');
    return is_read && !text->failed;
}

/* A linked worktree has a file as its .git, so nothing is known of it. */
static bool may_be_shared(const struct started_command *command, const char *top)
{
    AUTO_BUFFER struct buffer head = {0};
    AUTO_BUFFER struct buffer config = {0};
    if (!read_text(command, top, ".git/HEAD", &head) ||
        !read_text(command, top, ".git/config", &config))
        return true;
    return text_starts_with(buffer_bytes(&head), "ref:") &&
           strcasestr(buffer_bytes(&config), "[remote");
}

/* Package managers reset their own clones: those lie elsewhere, or are on no branch. */
bool shared_history_is_at(const struct started_command *command, const char *directory)
{
    char top[PATH_MAX];
    char real[PATH_MAX];
    const char *workspace = command->project->workspace;
    if (!started_find(command, "/", directory, true, top) || !path_is_within(top, workspace))
        return false;
    while (!started_find(command, top, ".git", true, real))
        if (!strcmp(top, workspace) || !path_to_parent(top))
            return true;
    return may_be_shared(command, top);
}
