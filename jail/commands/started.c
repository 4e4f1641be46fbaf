#include "jail/commands/started.h"

#include "base/text.h"

#include <string.h>

bool started_find(const struct started_command *command, const char *directory,
                  const char *argument, bool follow, char *real)
{
    char path[PATH_MAX];
    struct stat status;
    if (!argument[0] ||
        !text_format(path, sizeof path, "%s/%s", argument[0] == '/' ? "" : directory, argument))
        return false;
    char *name = strrchr(path, '/') + 1;
    if (follow || !name[0] || !strcmp(name, ".") || !strcmp(name, ".."))
        return program_tree_find(&command->tree, path, real, &status);
    name[-1] = '\0';
    return program_tree_find(&command->tree, path[0] ? path : "/", real, &status) &&
           path_append(real, name);
}

bool word_is_one_of(const char *word, const char *list)
{
    struct span entry;
    for (struct span rest = span_of(list); span_next_word(&rest, " ", &entry);)
        if (span_equals(entry, word))
            return true;
    return false;
}
