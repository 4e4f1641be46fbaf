/*
 * The syntax of option values. The value_check_ functions validate on loading, so the readers
 * beside them meet only valid text later.
 */
#pragma once

#include "base/error.h"
#include "base/text.h"

bool value_check_rule(struct span value, struct error *err);
bool value_check_private_rule(struct span value, struct error *err);
bool value_check_path(struct span value, struct error *err);
bool value_check_denial_kinds(struct span value, struct error *err);

bool value_check_seconds(struct span value, struct error *err);
uint64_t value_milliseconds(const char *seconds);

/* Whether a list separated by commas holds `word`. */
bool value_lists(const char *list, const char *word);
