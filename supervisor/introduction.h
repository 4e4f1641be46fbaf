/* What a run's first record says besides the event: who, and under which policy. */
#pragma once

#include "conf/chain.h"

/* Each appends fields of a record, with a comma before each. */
void introduce_runner(const char *level, struct buffer *out);
void introduce_policy(const struct config *config, const struct chain *chain, struct buffer *out);
