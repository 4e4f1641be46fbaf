#include "jail/linux/calling_git.h"

#include "base/fd.h"

#include <string.h>

static bool read_link(unsigned thread, const char *name, char *target)
{
    char path[32];
    text_format(path, sizeof path, "/proc/%u/%s", thread, name);
    ssize_t length = readlink(path, target, PATH_MAX - 1);
    target[LARGER(length, 0)] = '\0';
    return length > 0;
}

bool calling_git_is(unsigned thread)
{
    char program[PATH_MAX];
    return read_link(thread, "exe", program) && !strcmp(path_basename(program), "git");
}

static bool has_words(const struct buffer *arguments, struct span words)
{
    return memmem(buffer_span(arguments).data, buffer_length(arguments), words.data, words.length);
}

bool calling_git_describe(unsigned thread, struct removing_git *git)
{
    static const char removes[] = "\0worktree\0remove";
    static const char prunes[] = "\0worktree\0prune";
    char path[32];
    AUTO_BUFFER struct buffer arguments = {0};
    text_format(path, sizeof path, "/proc/%u/cmdline", thread);
    if (!calling_git_is(thread) || !read_link(thread, "cwd", git->directory))
        return false;
    git->removes_worktree = file_read(AT_FDCWD, path, &arguments) &&
                            (has_words(&arguments, (struct span){removes, sizeof removes}) ||
                             has_words(&arguments, (struct span){prunes, sizeof prunes}));
    return true;
}
