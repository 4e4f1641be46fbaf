#include "jail/linux/notify/calling_program.h"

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

bool calling_program_is_git(unsigned thread)
{
    char program[PATH_MAX];
    return read_link(thread, "exe", program) && !strcmp(path_basename(program), "git");
}

static bool add_operand(struct remover *remover, const char *word)
{
    char path[PATH_MAX];
    if (word[0] == '-' || !word[0] ||
        !text_format(path, sizeof path, "%s/%s", word[0] == '/' ? "" : remover->directory, word))
        return true;
    path_normalise(path);
    return strings_add(&remover->operands, path);
}

/* By its first argument, since rm may be a link to a program that is many commands. */
bool calling_program_removes(unsigned thread, struct remover *remover)
{
    char path[32];
    AUTO_BUFFER struct buffer arguments = {0};
    *remover = (struct remover){.is_git = calling_program_is_git(thread)};
    text_format(path, sizeof path, "/proc/%u/cmdline", thread);
    if (!file_read(AT_FDCWD, path, &arguments) || !read_link(thread, "cwd", remover->directory))
        return false;
    const char *previous = NULL;
    for (struct span rest = buffer_span(&arguments); memchr(rest.data, '\0', rest.length);
         previous = rest.data, rest = span_from(rest, strlen(rest.data) + 1)) {
        if (!remover->is_git && (previous ? !add_operand(remover, rest.data)
                                          : strcmp(path_basename(rest.data), "rm") != 0))
            return false;
        remover->removes_worktree |= remover->is_git && previous && !strcmp(previous, "worktree") &&
                                     (!strcmp(rest.data, "remove") || !strcmp(rest.data, "prune"));
    }
    return previous;
}
