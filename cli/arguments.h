/* Reads options from the command line by the table in conf/options.c. */
#pragma once

#include "conf/config.h"

struct arguments {
    char **rest;      /* from the first word that is no option; ends in NULL */
    char *shell_text; /* of -c */
    bool wants_help;
};

MUST_USE bool arguments_parse(char **words, struct config *config, struct arguments *arguments,
                              struct error *err);

void arguments_print_options(void);
