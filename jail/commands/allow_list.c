#include "jail/commands/allow_list.h"

#include "conf/command_rule.h"
#include "conf/config.h"
#include "files/programs/start.h"

#include <fnmatch.h>
#include <string.h>

static const char *const list_names[] = {
    [RULES_OF_JAIL] = "the allowed commands",
    [RULES_OF_ADMIN] = "the commands that " ADMIN_POLICY_FILE " permits",
    [RULES_OF_CALL] = "the commands allowed to this call",
};

static const struct allowed_program *find(const struct allowed_programs *allowed, const char *real)
{
    for (size_t i = 0; i < allowed->count; i++)
        if (allowed_program_covers(&allowed->each[i], real))
            return &allowed->each[i];
    return NULL;
}

static bool is_loader(const struct allowed_programs *allowed, const char *real)
{
    for (size_t i = 0; i < allowed->count; i++)
        if (allowed->each[i].role == PROGRAM_LOADER && !strcmp(allowed->each[i].path, real))
            return true;
    return false;
}

static bool has_words(const struct command_rule *rule, const struct strings *arguments,
                      size_t first)
{
    first = SMALLER(first, arguments->count);
    return command_rule_matches_words(&rule->words, first ? arguments->items + first : NULL,
                                      arguments->count - first);
}

/* `git fetch` starts git-remote-https, and git again, with other words. */
static bool is_started_by_own_suite(const struct allowed_programs *allowed,
                                    const struct allowed_program *program, const char *caller)
{
    for (size_t i = 0; i < allowed->count; i++) {
        const struct allowed_program *helper = &allowed->each[i];
        if (helper->role == PROGRAM_HELPER && helper->owner == program->owner &&
            (allowed_program_covers(helper, caller) || !strcmp(helper->owner, caller)))
            return true;
    }
    return false;
}

/* The script comes first, unless env puts the options of the script's first line before it. */
static bool runs_own_script(const struct allowed_program *interpreter,
                            const struct started_command *command)
{
    const struct strings *arguments = command->arguments;
    size_t last = strcmp(path_basename(command->caller), "env") != 0 ? 1 : 8;
    for (size_t at = 1; at <= last && at < arguments->count; at++) {
        char real[PATH_MAX];
        if (started_find(command, command->directory, arguments->items[at], true, real) &&
            !strcmp(real, interpreter->owner))
            return has_words(interpreter->rule, arguments, at + 1);
    }
    return false;
}

/* To allow one command of such a file is not to allow the others. */
static bool is_other_applet(const struct allowed_program *program,
                            const struct started_command *command)
{
    const char *file = path_basename(program->path);
    const char *named = path_basename(program->rule->words.items[0]);
    return word_is_one_of(file, "busybox toybox coreutils") && strcmp(named, file) != 0 &&
           (!command->arguments->count ||
            fnmatch(named, path_basename(command->arguments->items[0]), 0) != 0);
}

static bool admits(const struct allowed_programs *allowed, const struct allowed_program *program,
                   const struct started_command *command)
{
    if (!allowed_program_covers(program, command->path))
        return false;
    if (program->role == PROGRAM_INTERPRETER)
        return runs_own_script(program, command);
    if (program->role == PROGRAM_LISTED && has_words(program->rule, command->arguments, 1))
        return !is_other_applet(program, command);
    return program->rule->words.count == 1 ||
           is_started_by_own_suite(allowed, program, command->caller);
}

/* By its name, if that would allow this file. */
static void suggest(const struct command_rules *rules, const struct started_command *command,
                    const char *given, const char *real, struct command_ruling *ruling)
{
    AUTO_STRINGS struct strings found = {0};
    char word[PATH_MAX];
    char rule[PATH_MAX];
    const char *name = path_basename(given);
    if (rules->owner == RULES_OF_ADMIN || text_ends_with(real, " (deleted)"))
        return;
    bool has_name = name[0] && program_lookup(&command->tree, name, LOOKUP_TRUSTED_FIRST, &found) &&
                    strings_contain(&found, real);
    text_shell_quote(word, sizeof word, has_name || !real[0] ? name : real);
    if (!text_format(ruling->fix, sizeof ruling->fix, "--allow-command %s",
                     text_shell_quote(rule, sizeof rule, word)))
        ruling->fix[0] = '\0';
}

/* One that seems to name the command, although it does not stand for this file. */
static const struct command_rule *find_namesake(const struct command_list *allow,
                                                const struct started_command *command)
{
    for (size_t i = 0; i < allow->count; i++) {
        const char *program = allow->each[i].words.items[0];
        const char *own = program[0] == '/' ? command->path : path_basename(command->given);
        if (fnmatch(program, own, FNM_PATHNAME) == 0 ||
            (text_ends_with(program, "/") && text_starts_with(own, program)))
            return &allow->each[i];
    }
    return NULL;
}

static bool refuse_program(const struct command_rules *rules, const struct allowed_program *nearest,
                           const struct started_command *command, struct command_ruling *ruling)
{
    char *detail = ruling->detail;
    const struct command_rule *namesake = nearest ? NULL : find_namesake(&rules->allow, command);
    text_format(detail, sizeof ruling->detail, "it is not among %s", list_names[rules->owner]);
    if (nearest && nearest->role == PROGRAM_INTERPRETER)
        text_append(detail, sizeof ruling->detail, ", and may run only the script %s",
                    nearest->owner);
    else if (nearest)
        text_format(detail, sizeof ruling->detail,
                    "%s have it only with other arguments, as in '%s' from %s",
                    list_names[rules->owner], nearest->rule->text, nearest->rule->source);
    else if (namesake)
        text_append(detail, sizeof ruling->detail,
                    ": at the start, the rule '%s' stood for another file, or for none",
                    namesake->text);
    if (!namesake || namesake->words.items[0][0] != '/')
        suggest(rules, command, command->given, command->path, ruling);
    return false;
}

/* A script in an allowed folder brings no interpreter with it. */
static bool check_interpreter(const struct command_rules *rules,
                              const struct allowed_programs *allowed,
                              const struct started_command *command, struct command_ruling *ruling)
{
    char real[PATH_MAX];
    struct program_start start = program_start_read(command->file);
    if (start.kind != START_SCRIPT ||
        !started_find(command, command->directory, start.path, true, real) || find(allowed, real))
        return true;
    text_format(ruling->detail, sizeof ruling->detail, "its interpreter %s is not among %s",
                start.path, list_names[rules->owner]);
    suggest(rules, command, start.path, real, ruling);
    return false;
}

/* The loader would run such a library in place of the program. */
static bool check_preloads(const struct allowed_programs *allowed,
                           const struct started_command *command, const char *variable,
                           struct command_ruling *ruling)
{
    struct span rest = span_of(strchr(variable, '=') + 1);
    for (struct span word; span_next_word(&rest, ": ", &word);) {
        char given[PATH_MAX];
        char real[PATH_MAX];
        text_format(given, sizeof given, "%.*s", (int)word.length, word.data);
        if (!started_find(command, command->directory, given, true, real) ||
            !program_tree_is_writable(&command->tree, real) || find(allowed, real))
            continue;
        text_format(ruling->detail, sizeof ruling->detail,
                    "%.*s names %s, which the jail can write", (int)strcspn(variable, "="),
                    variable, real);
        return false;
    }
    return true;
}

static bool check_environment(const struct allowed_programs *allowed,
                              const struct started_command *command, struct command_ruling *ruling)
{
    for (size_t i = 0; command->environment && i < command->environment->count; i++) {
        const char *variable = command->environment->items[i];
        if ((text_starts_with(variable, "LD_PRELOAD=") ||
             text_starts_with(variable, "LD_AUDIT=")) &&
            !check_preloads(allowed, command, variable, ruling))
            return false;
    }
    return true;
}

bool allow_list_admits(const struct command_rules *rules, const struct allowed_programs *allowed,
                       const struct started_command *command, struct command_ruling *ruling)
{
    *ruling = (struct command_ruling){.kind = COMMAND_NOT_ALLOWED};
    if (is_loader(allowed, command->path)) {
        text_format(ruling->detail, sizeof ruling->detail,
                    "it is the dynamic loader, which would run programs that are not among %s",
                    list_names[rules->owner]);
        return false;
    }
    size_t at = 0;
    while (at < allowed->count && !admits(allowed, &allowed->each[at], command))
        at++;
    if (at == allowed->count)
        return refuse_program(rules, find(allowed, command->path), command, ruling);
    if (!check_interpreter(rules, allowed, command, ruling) ||
        !check_environment(allowed, command, ruling))
        return false;
    ruling->kind = COMMAND_RUNS;
    ruling->rule = allowed->each[at].rule;
    text_format(ruling->detail, sizeof ruling->detail, "by the rule '%s' from %s",
                ruling->rule->text, ruling->rule->source);
    return true;
}
