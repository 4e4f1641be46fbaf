/* The commands. */
#pragma once

#include "conf/host.h"
#include "conf/sources.h"

#include <jansson.h>

/* What the command line, the environment and the configuration files say. */
struct invocation {
    struct config given;  /* without the files */
    struct config config; /* with them, if the command reads them */
    struct project project;
    char **rest;      /* the words that are no options; ends in NULL */
    char *shell_text; /* of -c */
    char *arguments;  /* all of them, in one piece */
    size_t arguments_length;
    size_t operand_count; /* of `rest`, those before -- */
    int run_lock;         /* unless 0, a descriptor that --detach leaves open */
    size_t first_shown;   /* as in struct run_request */
    bool wants_help;
    bool has_dashes;           /* -- has ended the options */
    const char *default_level; /* of the command */
};

/* The command to run in a jail: that of -c, or the other words, or $SHELL. False if memory ran out.
 */
MUST_USE bool invocation_command(const struct invocation *invocation, struct strings *command);

struct command {
    const char *name, *summary, *usage;
    enum {
        SETTINGS_UNUSED,
        SETTINGS_TO_OBEY, /* a project's must be approved */
        SETTINGS_TO_SHOW,
        SETTINGS_IF_USABLE, /* if some are broken or not approved, it does without */
    } settings;
    bool takes_command;                              /* options end at the first other word */
    int (*run)(const struct invocation *invocation); /* returns the exit status */
    const char *default_level;                       /* NULL for that of `run` */

    /* Unless NULL, runs before the project is located, and may change the working directory. */
    bool (*prepare)(struct config *given, struct error *err);
};

extern const struct command command_enter, command_ssh_config;
extern const struct command command_run, command_proxy, command_init, command_trust, command_check,
    command_explain, command_diff, command_apply, command_discard, command_prune, command_ps,
    command_exec, command_stop, command_allow, command_deny, command_publish, command_host_port,
    command_reload, command_ask, command_ca, command_log, command_learn, command_report, command_ui,
    command_doctor, command_profile, command_connect, command_serve;

/* In the order of --help, then NULL. */
extern const struct command *const all_commands[];

/* Reports the error unless all is fine, and returns the exit status for that. */
int command_status(bool fine, const struct error *err);

/* HOST, HOST:PORT or a URL. The default port is 443. */
MUST_USE bool command_read_destination(const char *text, struct endpoint *target,
                                       struct error *err);

/* Fails if something that was printed has not arrived. */
MUST_USE bool command_flush_output(struct error *err);

/* Prints one line of ASCII, and releases the value. */
void command_print_json(json_t *value);
