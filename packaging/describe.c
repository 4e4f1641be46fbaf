/* describe man|bash|zsh|fish|options: prints the manual page, completions, or the options of `run`
 * as lines of JSON, from the tables of the program. */
#include "cli/arguments.h"
#include "conf/values.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

typedef void option_printer(const struct command *command, const struct option *option);

static void print_options(const struct command *command, option_printer *print)
{
    for (const struct option *option = option_table; option < option_table + OPTION_COUNT; option++)
        if (arguments_include(command, option))
            print(command, option);
}

/* Writes `escape` before each of the special characters. */
static void print_escaped(const char *text, const char *special, const char *escape)
{
    for (; *text; text++)
        printf("%s%c", strchr(special, *text) ? escape : "", *text);
}

static bool needs_value(const struct option *option)
{
    return option->value_name && option->shape != SHAPE_OPTIONAL;
}

static const char *choices_of(const struct option *option)
{
    static const struct {
        bool (*validate)(struct span value, struct error *err);
        const char *words;
    } choices[] = {
        {value_check_level, "permissive standard private paranoid"},
        {value_check_fallback, "fail warn"},
        {value_check_kind, "run net dns http progress file change read exec syscall policy"},
        {value_check_backend, "native docker podman wasi"},
        {value_check_record, "programs changes args reads none"},
        {value_check_environment, "auto nix devenv direnv devcontainer none"},
        {value_check_os, "macos"},
    };
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (option->validate == choices[i].validate)
            return choices[i].words;
    return NULL;
}

static void man_option(const struct command *command, const struct option *option)
{
    bool is_listed_under_run = command != &command_run && arguments_include(&command_run, option) &&
                               arguments_include(command, &option_table[OPTION_LEVEL]);
    if (is_listed_under_run)
        return;
    printf(".TP\n\\fB\\-\\-");
    print_escaped(option->name, "-", "\\");
    printf("\\fR");
    if (option->value_name)
        printf(needs_value(option) ? " \\fI%s\\fR" : "[=\\fI%s\\fR]", option->value_name);
    printf("\n");
    print_escaped(option->help, "-", "\\");
    if (option->shape == SHAPE_SINGLE && option->fallback)
        printf("\n(default %s)", option->fallback);
    if (option->variable)
        printf("\n(also $%s)", option->variable);
    printf("\n");
}

static void print_man(void)
{
    printf(".TH SANDY-NET 1 2026-12-25 \"sandy-net %s\"\n.SH NAME\n"
           "sandy-net \\- run a command in a jail whose only way out is a filtering proxy\n"
           ".SH SYNOPSIS\n.B sandy-net\n.I command\n.RI [ options ]\n.SH COMMANDS\n",
           SANDY_VERSION);
    for (const struct command *const *command = all_commands; *command; command++) {
        printf(".SS %s: %s\n.nf\n", (*command)->name, (*command)->summary);
        print_escaped((*command)->usage, "-", "\\");
        printf(".fi\n");
        print_options(*command, man_option);
    }
    printf(
        ".SH EXIT STATUS\nThat of the command; 128+N if signal N ended it; 123 for "
        "\\-\\-fail\\-on\\-deny;\n"
        "124 for \\-\\-timeout; 125 if sandy-net refused or failed; 126 or 127 if the command\n"
        "is not executable or was not found.\n"
        ".SH FILES\n.TP\n~/.sandy\nsettings, audit logs and layers; $SANDY_HOME moves it\n"
        ".TP\n\\&.sandy/config.json, .sandy/network.conf\na project's settings\n"
        ".SH SEE ALSO\nThe manual, in share/doc/sandy-net under the prefix of the installation.\n");
}

static void bash_option(const struct command *command, const struct option *option)
{
    (void)command;
    printf(" --%s", option->name);
}

static void print_bash(void)
{
    printf(
        "# shellcheck shell=bash\n_sandy_net() {\n    local word=${COMP_WORDS[COMP_CWORD]} words=\n"
        "    [[ \" ${COMP_WORDS[*]:0:COMP_CWORD} \" != *\" -- \"* ]] || return 0\n"
        "    case $COMP_CWORD:${COMP_WORDS[1]}:${COMP_WORDS[COMP_CWORD - 1]}:$word in\n    1:*) "
        "words='");
    for (const struct command *const *command = all_commands; *command; command++)
        printf("%s ", (*command)->name);
    printf("--help --version' ;;\n    2:ca:ca:[!-]* | 2:ca:ca:) words='init show path' ;;\n");
    for (const struct option *option = option_table; option < option_table + OPTION_COUNT; option++)
        if (choices_of(option))
            printf("    *:--%s:*) words='%s' ;;\n", option->name, choices_of(option));
    for (const struct command *const *command = all_commands; *command; command++) {
        printf("    *:%s:*:-*) words='--help", (*command)->name);
        print_options(*command, bash_option);
        printf("' ;;\n");
    }
    printf("    esac\n    # shellcheck disable=SC2207 # the bash of macOS has no mapfile\n"
           "    COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n}\ncomplete -o default -F "
           "_sandy_net sandy-net\n");
}

static void zsh_option(const struct command *command, const struct option *option)
{
    (void)command;
    printf(" \\\n    \"%s--%s%s[",
           option_adds_up((enum option_id)(option - option_table)) ? "*" : "", option->name,
           needs_value(option) ? "=" : "");
    print_escaped(option->help, "[]$`\"", "\\");
    printf("]");
    if (choices_of(option))
        printf(":value:(%s)", choices_of(option));
    else if (needs_value(option))
        printf(":value:%s", option->validate == value_check_path ? "_files" : " ");
    printf("\"");
}

static void print_zsh(void)
{
    printf("#compdef sandy-net\nif ((CURRENT == 2)); then\n  local -a subcommands=(\n");
    for (const struct command *const *command = all_commands; *command; command++) {
        printf("    \"%s:", (*command)->name);
        print_escaped((*command)->summary, "$`\":", "\\");
        printf("\"\n");
    }
    printf("  )\n  _describe command subcommands\n  return\nfi\nshift words\n((CURRENT--))\ncase "
           "$words[1] in\n");
    for (const struct command *const *command = all_commands; *command; command++) {
        printf("  %s) _arguments -S --help", (*command)->name);
        print_options(*command, zsh_option);
        printf(" \\\n    '%s' ;;\n",
               (*command)->takes_command ? "*::command:_normal" : "*:file:_files");
    }
    printf("esac\n");
}

static void print_fish_option(const struct option *option)
{
    bool is_first = true;
    for (const struct command *const *command = all_commands; *command; command++) {
        if (arguments_include(*command, option)) {
            printf("%s %s", is_first ? "complete -c sandy-net -n '__fish_seen_subcommand_from" : "",
                   (*command)->name);
            is_first = false;
        }
    }
    if (is_first)
        return;
    printf("' -l %s%s", option->name,
           !needs_value(option)                   ? ""
           : option->validate == value_check_path ? " -r"
                                                  : " -x");
    if (choices_of(option))
        printf(" -a '%s'", choices_of(option));
    printf(" -d '");
    print_escaped(option->help, "'", "\\");
    printf("'\n");
}

static void print_fish(void)
{
    for (const struct command *const *command = all_commands; *command; command++) {
        printf("complete -c sandy-net -f -n __fish_use_subcommand -a %s -d '", (*command)->name);
        print_escaped((*command)->summary, "'", "\\");
        printf("'\n");
    }
    for (const struct option *option = option_table; option < option_table + OPTION_COUNT; option++)
        print_fish_option(option);
}

static void json_option(const struct command *command, const struct option *option)
{
    (void)command;
    enum option_id id = (enum option_id)(option - option_table);
    const char *shape = option->shape == SHAPE_FLAG       ? "flag"
                        : option->shape == SHAPE_OPTIONAL ? "optional"
                        : option_adds_up(id)              ? "list"
                                                          : "single";
    json_t *row =
        json_pack("{ss ss ss? ss? ss sb sb}", "name", option->name, "shape", shape, "value",
                  option->value_name, "choices", choices_of(option), "help", option->help, "number",
                  option_takes_numbers(id), "path", option->validate == value_check_path);
    json_dumpf(row, stdout, 0);
    printf("\n");
    json_decref(row);
}

static void print_run_options(void)
{
    print_options(&command_run, json_option);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*print)(void);
    } forms[] = {{"man", print_man},
                 {"bash", print_bash},
                 {"zsh", print_zsh},
                 {"fish", print_fish},
                 {"options", print_run_options}};
    for (size_t i = 0; argc == 2 && i < COUNT_OF(forms); i++) {
        if (!strcmp(argv[1], forms[i].name)) {
            forms[i].print();
            return fclose(stdout) != 0;
        }
    }
    return EXIT_FAILURE;
}
