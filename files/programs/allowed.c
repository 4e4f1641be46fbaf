#include "files/programs/allowed.h"

#include "base/fd.h"
#include "files/programs/start.h"

#include <fnmatch.h>
#include <string.h>

enum {
    MOST_INTERPRETERS = 4 /* in a row, as in the kernel */
};

/* By the name of the program's file. The folders start above the one that holds that file. */
static const struct {
    const char *programs[4];
    const char *folders[2];
} helpers[] = {
    {{"git"}, {"lib/git-core/", "libexec/git-core/"}},
    {{"*gcc", "*gcc-[0-9]*", "*g++", "*g++-[0-9]*"}, {"lib/gcc/", "libexec/gcc/"}},
    {{"go"}, {"pkg/tool/"}},
};

struct finder {
    struct allowed_programs *allowed;
    const struct program_tree *tree;
    enum lookup_scope scope;
    const struct command_rule *rule;
    const char *owner;
};

static bool add(struct finder *finder, const char *path, enum program_role role)
{
    struct allowed_programs *allowed = finder->allowed;
    for (size_t i = 0; role == PROGRAM_LOADER && i < allowed->count; i++)
        if (allowed->each[i].role == role && !strcmp(allowed->each[i].path, path))
            return true;
    struct allowed_program *each = array_grow(allowed->each, allowed->count, sizeof *each);
    if (!each)
        return false;
    allowed->each = each;
    char *copy = strdup(path);
    if (!copy)
        return false;
    finder->owner = role == PROGRAM_LISTED ? copy : finder->owner;
    each[allowed->count++] = (struct allowed_program){copy, role, finder->rule, finder->owner};
    return true;
}

static struct program_start start_of(const struct finder *finder, const char *path)
{
    AUTO_CLOSE int fd = program_tree_open(finder->tree, path);
    return program_start_read(fd);
}

static bool add_loader(struct finder *finder, const struct program_start *start)
{
    char real[PATH_MAX];
    struct stat status;
    return start->kind != START_LOADER ||
           !program_tree_find(finder->tree, start->path, real, &status) ||
           !S_ISREG(status.st_mode) || start_of(finder, real).kind != START_ALONE ||
           add(finder, real, PROGRAM_LOADER);
}

/* Adds the loader of each program in `pending`, and puts their interpreters in its place. */
static bool add_needs_of(struct finder *finder, struct strings *pending)
{
    AUTO_STRINGS struct strings programs = *pending;
    *pending = (struct strings){0};
    for (size_t i = 0; i < programs.count; i++) {
        char name[PROGRAM_START_SIZE];
        struct program_start start = start_of(finder, programs.items[i]);
        bool is_plain = start.kind == START_SCRIPT && start.path[0] == '/' &&
                        !strpbrk(start.path, "*?[") && !text_ends_with(start.path, "/");
        if (!add_loader(finder, &start) ||
            (is_plain && !program_lookup(finder->tree, start.path, finder->scope, pending)))
            return false;
        if (is_plain && program_start_goes_through_env(&start, name) && !strpbrk(name, "*?[") &&
            !text_ends_with(name, "/") &&
            !program_lookup(finder->tree, name, finder->scope, pending))
            return false;
    }
    return true;
}

static bool add_needs(struct finder *finder, const char *path)
{
    AUTO_STRINGS struct strings pending = {0};
    bool is_added = strings_add(&pending, path);
    for (int depth = 0; is_added && pending.count && depth <= MOST_INTERPRETERS; depth++) {
        is_added = add_needs_of(finder, &pending);
        for (size_t i = 0; is_added && i < pending.count; i++)
            is_added = add(finder, pending.items[i], PROGRAM_INTERPRETER);
    }
    return is_added;
}

/* A folder that the jail can write would let anything run. */
static bool add_helper_folder(struct finder *finder, const char *prefix, const char *folder)
{
    char path[PATH_MAX];
    AUTO_STRINGS struct strings found = {0};
    if (!folder || !path_join(path, prefix, folder))
        return true;
    return program_lookup(finder->tree, path, finder->scope, &found) &&
           (!found.count || program_tree_is_writable(finder->tree, found.items[0]) ||
            add(finder, found.items[0], PROGRAM_HELPER));
}

static bool add_helpers(struct finder *finder, const char *path)
{
    char prefix[PATH_MAX];
    text_format(prefix, sizeof prefix, "%s", path);
    path_to_parent(prefix);
    path_to_parent(prefix);
    for (size_t i = 0; i < COUNT_OF(helpers); i++) {
        bool is_match = false;
        for (size_t p = 0; p < COUNT_OF(helpers->programs) && helpers[i].programs[p]; p++)
            is_match |= fnmatch(helpers[i].programs[p], path_basename(path), 0) == 0;
        for (size_t f = 0; is_match && f < COUNT_OF(helpers->folders); f++)
            if (!add_helper_folder(finder, prefix, helpers[i].folders[f]))
                return false;
    }
    return true;
}

/* What a folder will hold is unknown, so it gets the system's usual loader. */
static bool add_listed(struct finder *finder, const char *path)
{
    if (!add(finder, path, PROGRAM_LISTED))
        return false;
    if (!text_ends_with(path, "/"))
        return add_needs(finder, path) && add_helpers(finder, path);
    struct program_start start = start_of(finder, "/bin/sh");
    return add_loader(finder, &start);
}

bool allowed_programs_find(struct allowed_programs *allowed, const struct program_tree *tree,
                           const struct command_rules *rules)
{
    struct finder finder = {allowed, tree,
                            .scope = rules->owner == RULES_OF_ADMIN ? LOOKUP_SYSTEM
                                                                    : LOOKUP_TRUSTED_FIRST};
    for (size_t i = 0; i < rules->allow.count; i++) {
        AUTO_STRINGS struct strings found = {0};
        finder.rule = &rules->allow.each[i];
        if (!program_lookup(tree, finder.rule->words.items[0], finder.scope, &found))
            return false;
        for (size_t f = 0; f < found.count; f++)
            if (!add_listed(&finder, found.items[f]))
                return false;
    }
    return true;
}

bool allowed_program_is_folder(const struct allowed_program *program)
{
    return text_ends_with(program->path, "/");
}

bool allowed_program_covers(const struct allowed_program *program, const char *real)
{
    return allowed_program_is_folder(program) ? text_starts_with(real, program->path)
                                              : !strcmp(real, program->path);
}

void allowed_programs_clear(struct allowed_programs *allowed)
{
    for (size_t i = 0; i < allowed->count; i++)
        free(allowed->each[i].path);
    free(allowed->each);
    *allowed = (struct allowed_programs){0};
}
