#include "cli/explain_command.h"

#include "base/fd.h"
#include "conf/command_rule.h"
#include "jail/commands/judge.h"
#include "jail/commands/shell_text.h"
#include "jail/jail.h"
#include "jail/planner.h"

#include <stdio.h>
#include <string.h>

struct explainer {
    const struct invocation *invocation;
    struct plan plan;
    struct program_tree tree;
    struct command_judge judge;
    struct command_ruling ruling;
    char subject[1024];
};

static bool has_command_rules(const struct config *config)
{
    return config->settings[OPTION_ALLOW_COMMAND].count ||
           config->settings[OPTION_DENY_COMMAND].count ||
           (config->admin && config->admin->bounds[OPTION_ALLOW_COMMAND]);
}

bool explain_command_is_meant(const struct invocation *invocation)
{
    const char *first = invocation->rest[0];
    char path[PATH_MAX];
    if (invocation->shell_text || !first)
        return invocation->shell_text;
    bool has_rules = has_command_rules(&invocation->config);
    if (invocation->has_dashes && (has_rules || invocation->rest[1]))
        return true;
    if (!strpbrk(first, "./:@") && (invocation->rest[1] || has_rules))
        return invocation->rest[1] || strchr(first, ' ') || path_find_program(first, path);
    size_t program = strcspn(first, " ");
    return first[program] && program && strcspn(first, "/.:") > program;
}

/* As a shell does, with the jail's PATH. Without a file, `given` is the name alone. */
static void find_program(const struct explainer *explainer, const char *name, char *given,
                         char *real)
{
    const struct strings *folders = &explainer->plan.files.search.folders;
    struct stat status;
    bool is_path = strchr(name, '/');
    for (size_t i = 0; !is_path && i < folders->count; i++)
        if (path_join(given, folders->items[i], name) && access(given, X_OK) == 0 &&
            program_tree_find(&explainer->tree, given, real, &status) && S_ISREG(status.st_mode))
            return;
    text_format(given, PATH_MAX, "%s", name);
    if (!is_path || !realpath(name, real))
        real[0] = '\0';
}

static void judge_words(struct explainer *explainer, const struct strings *words)
{
    char given[PATH_MAX];
    char real[PATH_MAX];
    const struct project *project = &explainer->invocation->project;
    find_program(explainer, words->items[0], given, real);
    AUTO_CLOSE int file = real[0] ? program_tree_open(&explainer->tree, real) : -1;
    struct started_command command = {explainer->tree, project,      project->directory,
                                      given,           real,         file,
                                      words,           .caller = "", .process = -1};
    command_judge_decide(&explainer->judge, &command, (struct lifted_rules){0}, &explainer->ruling);
    explainer->subject[0] = '\0';
    for (size_t i = 0; i < words->count; i++) {
        char quoted[sizeof explainer->subject];
        text_append(explainer->subject, sizeof explainer->subject, "%s%s", i ? " " : "",
                    text_shell_quote(quoted, sizeof quoted, words->items[i]));
    }
}

static bool expand_home(struct strings *words, const char *home)
{
    static const char *const spellings[] = {"~", "$HOME", "${HOME}"};
    for (size_t i = 0; i < words->count; i++) {
        char **word = &words->items[i];
        for (size_t s = 0; s < COUNT_OF(spellings); s++) {
            size_t length = strlen(spellings[s]);
            if (strcspn(*word, "/") != length || !text_starts_with(*word, spellings[s]))
                continue;
            char *expanded = text_new("%s%s", home, *word + length);
            if (!expanded)
                return false;
            free(*word);
            *word = expanded;
        }
    }
    return true;
}

/* The text as a whole is judged only by the deny rules, since it is unknown which shell gets it. */
static bool judge_whole_text(struct explainer *explainer, const char *text)
{
    AUTO_STRINGS struct strings words = {0};
    if (!strings_add_all(&words, (const char *[]){"sh", "-c", text, NULL}))
        return false;
    explainer->judge.ignores_lists = true;
    judge_words(explainer, &words);
    explainer->judge.ignores_lists = false;
    const struct command_rule *rule = explainer->ruling.rule;
    if (!rule || !command_rule_dangers(rule->words.items[0]))
        explainer->ruling = (struct command_ruling){COMMAND_RUNS, .detail = "it starts no program"};
    text_format(explainer->subject, sizeof explainer->subject, "%s", text);
    return true;
}

static bool judge_text(struct explainer *explainer, const char *text)
{
    AUTO_SHELL_TEXT struct shell_text shell = {0};
    struct shell_command command = {0};
    bool is_read = shell_text_open(&shell, text) && judge_whole_text(explainer, text);
    while (is_read && explainer->ruling.kind == COMMAND_RUNS &&
           (is_read = shell_text_next(&shell, &command) &&
                      expand_home(&command.words, explainer->invocation->project.home)) &&
           command.words.count)
        if (!word_is_one_of(command.words.items[0],
                            ": . [ cd echo eval exit export false for printf "
                            "pwd read set source test true unset wait"))
            judge_words(explainer, &command.words);
    strings_clear(&command.words);
    if (explainer->ruling.kind == COMMAND_RUNS)
        text_format(explainer->subject, sizeof explainer->subject, "%s", text);
    return is_read;
}

static void print_ruling(const struct explainer *explainer)
{
    const struct command_ruling *ruling = &explainer->ruling;
    const struct config *config = &explainer->invocation->config;
    bool runs = ruling->kind == COMMAND_RUNS;
    bool asks = ruling->may_be_approved && config_flag(config, OPTION_ASK);
    const char *detail = ruling->detail;
    char raw[2 * PATH_MAX];
    char shown[2 * PATH_MAX];
    char rule[PATH_MAX] = "";
    detail += text_starts_with(detail, "denied ") ? strlen("denied ") : 0;
    text_format(raw, sizeof raw, "%s: %s: %s%s", explainer->subject, runs ? "allowed" : "denied",
                detail, asks ? ", so you would be asked" : "");
    if (!runs && ruling->fix[0])
        text_append(raw, sizeof raw, "; to allow it: %s", ruling->fix);
    text_escape(shown, sizeof shown, raw, strlen(raw));
    if (ruling->rule)
        text_escape(rule, sizeof rule, ruling->rule->text, strlen(ruling->rule->text));
    const char *reason = runs                             ? "allowed"
                         : asks                           ? "ask"
                         : ruling->kind == COMMAND_DENIED ? "denied"
                                                          : "not-allowed";
    if (config_flag(config, OPTION_JSON))
        command_print_json(json_pack("{s:s,s:s,s:s*,s:s*,s:s}", "verdict", runs ? "allow" : "deny",
                                     "reason", reason, "rule", ruling->rule ? rule : NULL, "source",
                                     ruling->rule ? ruling->rule->source : NULL, "detail", shown));
    else
        puts(shown);
}

static bool judge_invocation(struct explainer *explainer)
{
    const struct invocation *invocation = explainer->invocation;
    AUTO_STRINGS struct strings words = {0};
    if (!command_judge_prepare(&explainer->judge, &explainer->tree))
        return false;
    if (invocation->shell_text || (!invocation->rest[1] && !invocation->has_dashes))
        return judge_text(explainer,
                          invocation->shell_text ? invocation->shell_text : invocation->rest[0]);
    if (!strings_add_all(&words, (const char *const *)invocation->rest))
        return false;
    judge_words(explainer, &words);
    return true;
}

bool explain_command(const struct invocation *invocation, bool *allowed, struct error *err)
{
    struct explainer explainer = {.invocation = invocation};
    struct file_plan *files = &explainer.plan.files;
    struct plan_inputs inputs = {.backend = jail_backend_for(&invocation->config)};
    AUTO_CLOSE int root = open("/", O_PATH | O_CLOEXEC);
    explainer.tree = (struct program_tree){root, &files->view, &files->search};
    explainer.judge.sets = &files->commands;
    if (invocation->shell_text && invocation->rest[0])
        return fail(err, "explain takes -c or other words, not both");
    bool valid = file_inputs_read(&inputs.files, &invocation->config, &invocation->project,
                                  inputs.backend->files, err) &&
                 plan_build(&explainer.plan, &inputs, err) &&
                 (judge_invocation(&explainer) || fail_memory(err));
    if (valid)
        print_ruling(&explainer);
    *allowed = explainer.ruling.kind == COMMAND_RUNS;
    command_judge_clear(&explainer.judge);
    plan_clear(&explainer.plan);
    return valid;
}
