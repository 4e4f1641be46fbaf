/* What `check` says about a list of allowed programs. It looks them up on the host. */
#pragma once

#include "files/file_plan.h"

#include <jansson.h>

/* Adds an object for each file that may be executed, and a text for each weakness of the list. */
MUST_USE bool check_commands(const struct file_plan *files, json_t *programs, json_t *warnings,
                             struct error *err);

void check_commands_print(json_t *programs);
