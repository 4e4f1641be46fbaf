/* What rules mean, written the slow and obvious way, to hold the indexed matchers against. */
#pragma once

#include "conf/rule.h"

/* Port 0 stands for some port. */
bool model_rule_matches(const struct rule *rule, const struct endpoint *target);

/* Backtracks, so it is for patterns with few stars. `path` is decoded. */
bool model_path_matches(struct span pattern, struct span path);
