#include "jail/commands/removals.h"

#include "base/fd.h"
#include "base/folder.h"

#include <string.h>

enum {
    FEWEST_FOR_ALL = 3 /* `rm -rf build dist` may well name all that a new folder has */
};

static bool is_recursive(const struct strings *arguments)
{
    for (size_t i = 0; i < arguments->count && strcmp(arguments->items[i], "--") != 0; i++) {
        const char *word = arguments->items[i];
        if (word[0] == '-' &&
            (word[1] == '-' ? text_starts_with("--recursive", word) : strpbrk(word, "rR") != NULL))
            return true;
    }
    return false;
}

/* A star that no shell has expanded, as in `explain`, stands for its folder. */
static bool add_operand(const struct started_command *command, const char *word,
                        struct strings *paths)
{
    char real[PATH_MAX];
    if (!started_find(command, command->directory, word, false, real))
        return true;
    if (command->process < 0 && !strcmp(path_basename(real), "*"))
        path_to_parent(real);
    return strings_add(paths, real);
}

static bool list_rm_operands(const struct started_command *command, const struct strings *arguments,
                             struct strings *paths)
{
    bool has_options = true;
    for (size_t i = 0; i < arguments->count; i++) {
        const char *word = arguments->items[i];
        if ((!has_options || word[0] != '-') && !add_operand(command, word, paths))
            return false;
        has_options &= strcmp(word, "--") != 0;
    }
    return true;
}

/* Only if nothing selects among the files. */
static bool list_find_operands(const struct started_command *command,
                               const struct strings *arguments, struct strings *paths)
{
    char *const *words = arguments->items;
    size_t first = 0;
    while (first < arguments->count && word_is_one_of(words[first], "-H -L -P"))
        first++;
    size_t end = first;
    while (end < arguments->count && words[end][0] != '-' && !word_is_one_of(words[end], "( !"))
        end++;
    for (size_t at = end; at < arguments->count; at++) {
        bool is_all_files = at && !strcmp(words[at - 1], "-type") && !strcmp(words[at], "f");
        bool is_from_top = at && !strcmp(words[at - 1], "-mindepth") && !strcmp(words[at], "1");
        if (!is_all_files && !is_from_top &&
            !word_is_one_of(words[at], "-delete -depth -xdev -mount -print -type -mindepth"))
            return true;
    }
    for (size_t at = first; at < end; at++)
        if (!add_operand(command, words[at], paths))
            return false;
    return first < end || add_operand(command, ".", paths);
}

/* The caller is still the shell, whose text may show the star that it has expanded. */
static bool caller_has_star(const struct started_command *command)
{
    AUTO_BUFFER struct buffer text = {0};
    if (command->process < 0 || !file_read(command->process, "cmdline", &text))
        return false;
    const char *bytes = buffer_span(&text).data;
    for (size_t i = 1; i + 1 < buffer_length(&text); i++)
        if (bytes[i] == '*' && strchr(" /", bytes[i - 1]) && strchr(" ;&|)\n", bytes[i + 1]))
            return true;
    return false;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* What a star stands for in that folder. `paths` is sorted. */
static bool names_all_in(const struct started_command *command, const struct strings *paths,
                         const char *folder)
{
    AUTO_CLOSE int fd = system_open_in_root(command->tree.root, folder, O_PATH | O_DIRECTORY);
    AUTO_FOLDER DIR *listing = fd < 0 ? NULL : folder_open(fd, ".");
    size_t count = 0;
    for (struct folder_entry entry; folder_next(listing, &entry); count += entry.name[0] != '.') {
        char path[PATH_MAX];
        if (entry.name[0] != '.' && !(path_join(path, folder, entry.name) &&
                                      bsearch(&(char *){path}, (void *)paths->items, paths->count,
                                              sizeof(char *), compare_texts)))
            return false;
    }
    return count >= FEWEST_FOR_ALL || (count && caller_has_star(command));
}

static bool takes(const struct started_command *command, const struct strings *paths,
                  const char *folder)
{
    return folder[0] && (path_is_within_any(folder, paths) || names_all_in(command, paths, folder));
}

const char *removals_find(const struct started_command *command, const struct reading *reading)
{
    AUTO_STRINGS struct strings paths = {0};
    const struct strings *arguments = &reading->arguments;
    bool is_listed = true;
    if (reading_is_one_of(reading, "rm") && is_recursive(arguments))
        is_listed = list_rm_operands(command, arguments, &paths);
    else if (reading_is_one_of(reading, "find") && strings_contain(arguments, "-delete"))
        is_listed = list_find_operands(command, arguments, &paths);
    if (!is_listed)
        return "there is no memory to check what it would remove";
    if (!paths.count)
        return NULL;
    qsort((void *)paths.items, paths.count, sizeof(char *), compare_texts);
    return takes(command, &paths, "/")                      ? "it would remove the root folder"
           : takes(command, &paths, command->project->home) ? "it would remove the home folder"
           : takes(command, &paths, command->project->workspace)
               ? "it would remove the whole workspace"
               : NULL;
}
