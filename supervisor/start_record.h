/* What a run's first record says besides the event: who, and under which policy. */
#pragma once

#include "base/list.h"
#include "conf/parent_chain.h"

/* Each appends fields of a record, with a comma before each. */
void start_record_add_user(const char *level, struct buffer *out);
void start_record_add_policy(const struct config *config, const struct parent_chain *chain,
                             struct buffer *out);

/* The program's name, and with `command` its arguments too, in which `secrets` are masked. */
void start_record_add_command(const char *program, char *const *command,
                              const struct strings *secrets, struct buffer *out);
