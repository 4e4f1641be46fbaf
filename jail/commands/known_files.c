#include "jail/commands/known_files.h"

#include "base/fd.h"

#include <string.h>

bool known_files_add(struct known_files *known, const struct program_tree *tree,
                     const char *program)
{
    AUTO_STRINGS struct strings found = {0};
    if (!program_lookup(tree, program, LOOKUP_EVERYWHERE, &found))
        return false;
    for (size_t i = 0; i < found.count; i++) {
        char real[PATH_MAX];
        struct stat status;
        if (!program_tree_find(tree, found.items[i], real, &status))
            continue;
        struct known_file *each = array_grow(known->each, known->count, sizeof *each);
        if (!each)
            return false;
        known->each = each;
        struct known_file *added = &each[known->count++];
        *added = (struct known_file){strdup(program), strdup(found.items[i]), status.st_size};
        if (!added->name || !added->path)
            return false;
    }
    return true;
}

static bool has_content_of(int file, const struct stat *status, const struct program_tree *tree,
                           const char *path)
{
    AUTO_CLOSE int other = program_tree_open(tree, path);
    struct stat other_status;
    if (other < 0 || fstat(other, &other_status) < 0 || other_status.st_size != status->st_size)
        return false;
    if (other_status.st_dev == status->st_dev && other_status.st_ino == status->st_ino)
        return true;
    char own[16384];
    char others[sizeof own];
    for (off_t at = 0; at < status->st_size; at += (off_t)sizeof own) {
        ssize_t length = pread(file, own, sizeof own, at);
        if (length <= 0 || pread(other, others, sizeof others, at) != length ||
            memcmp(own, others, (size_t)length) != 0)
            return false;
    }
    return true;
}

/* As python3.11 is of python3 and of python. */
static bool is_version_of(const char *invoked, const char *name)
{
    size_t length = strlen(name);
    return !strncmp(invoked, name, length) &&
           !invoked[length + strspn(invoked + length, "-.0123456789")];
}

static bool is_command_itself(int file, const struct stat *status, const struct program_tree *tree,
                              const char *invoked)
{
    AUTO_STRINGS struct strings found = {0};
    if (!invoked[0] || strpbrk(invoked, "*?[") ||
        !program_lookup(tree, invoked, LOOKUP_EVERYWHERE, &found))
        return false;
    for (size_t i = 0; i < found.count; i++)
        if (has_content_of(file, status, tree, found.items[i]))
            return true;
    return false;
}

bool known_files_name(const struct known_files *known, const struct program_tree *tree, int file,
                      const char *invoked, struct strings *names)
{
    struct stat status;
    if (file < 0 || fstat(file, &status) < 0)
        return true;
    for (size_t i = 0; i < known->count; i++) {
        const struct known_file *one = &known->each[i];
        if (one->size != status.st_size || strings_contain(names, one->name) ||
            !has_content_of(file, &status, tree, one->path))
            continue;
        if ((is_version_of(invoked, path_basename(one->name)) ||
             !is_command_itself(file, &status, tree, invoked)) &&
            !strings_add(names, one->name))
            return false;
    }
    return true;
}

void known_files_clear(struct known_files *known)
{
    for (size_t i = 0; i < known->count; i++) {
        free(known->each[i].name);
        free(known->each[i].path);
    }
    free(known->each);
    *known = (struct known_files){0};
}
