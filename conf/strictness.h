/* Which of two values of an option leaves the jail less room, for the options that have an order.
 */
#pragma once

#include "conf/options.h"

bool strictness_applies_to(enum option_id id);

/* False for an option without an order. */
bool strictness_is_at_least(enum option_id id, const char *value, const char *other);
