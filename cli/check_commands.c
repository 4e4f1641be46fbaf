#include "cli/check_commands.h"

#include "base/fd.h"
#include "files/programs/allowed.h"

#include <stdio.h>
#include <string.h>

static const char *const role_names[] = {
    [PROGRAM_LISTED] = "program",
    [PROGRAM_HELPER] = "helpers",
    [PROGRAM_INTERPRETER] = "interpreter",
    [PROGRAM_LOADER] = "loader",
};

static json_t *shown(const char *text)
{
    char escaped[2 * PATH_MAX];
    return json_string(text_escape(escaped, sizeof escaped, text, strlen(text)));
}

static void warn(json_t *warnings, const struct command_rule *rule, const char *what)
{
    char text[2 * PATH_MAX];
    text_format(text, sizeof text, "--allow-command '%s' %s", rule->text, what);
    json_array_append_new(warnings, shown(text));
}

static bool holds_writable_place(const struct program_tree *tree, const char *folder)
{
    for (size_t i = 0; i < tree->view->count; i++) {
        const struct view_entry *entry = tree->view->entries[i];
        if (text_starts_with(entry->path, folder) &&
            (entry->kind == VIEW_WRITE || entry->kind == VIEW_LAYER || entry->kind == VIEW_SCRATCH))
            return true;
    }
    return program_tree_is_writable(tree, folder);
}

static void check_rule(const struct program_tree *tree, const struct allowed_programs *allowed,
                       const struct command_rule *rule, json_t *warnings)
{
    const struct allowed_program *found = NULL;
    for (size_t i = 0; i < allowed->count && !found; i++)
        found = allowed->each[i].rule == rule ? &allowed->each[i] : NULL;
    if (!found)
        warn(warnings, rule, "finds no program, so it allows nothing");
    else if (allowed_program_is_folder(found) && holds_writable_place(tree, found->path))
        warn(warnings, rule,
             "covers a folder that the jail can write, so any program can run there");
    else if (view_writes_host(view_at(tree->view, found->path)))
        warn(warnings, rule, "is a file that an earlier run may have changed");
}

bool check_commands(const struct file_plan *files, json_t *programs, json_t *warnings,
                    struct error *err)
{
    AUTO_CLOSE int root = open("/", O_PATH | O_CLOEXEC);
    struct program_tree tree = {root, &files->view, &files->search};
    for (size_t set = 0; set < files->commands.count; set++) {
        const struct command_rules *rules = &files->commands.each[set];
        AUTO_ALLOWED_PROGRAMS struct allowed_programs allowed = {0};
        if (!allowed_programs_find(&allowed, &tree, rules))
            return fail_memory(err);
        for (size_t i = 0; i < rules->allow.count; i++)
            check_rule(&tree, &allowed, &rules->allow.each[i], warnings);
        /* The last list is the narrowest, since the administrator's comes first. */
        if (rules->lists_programs)
            json_array_clear(programs);
        for (size_t i = 0; i < allowed.count; i++)
            json_array_append_new(programs,
                                  json_pack("{s:o,s:s,s:o}", "path", shown(allowed.each[i].path),
                                            "role", role_names[allowed.each[i].role], "rule",
                                            shown(allowed.each[i].rule->text)));
    }
    return true;
}

void check_commands_print(json_t *programs)
{
    for (size_t i = 0; i < json_array_size(programs); i++) {
        const char *path;
        const char *role;
        const char *rule;
        if (json_unpack(json_array_get(programs, i), "{s:s,s:s,s:s}", "path", &path, "role", &role,
                        "rule", &rule) == 0)
            printf("may be executed: %s  (%s of '%s')\n", path, role, rule);
    }
}
