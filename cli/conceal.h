/* Takes the values of secrets out of what `check` prints, since people paste that into reports. */
#pragma once

#include "conf/config.h"

/*
 * Writes "***" in the place of each value of a variable that is, or looks like, a secret, and of
 * whatever else looks like one. The text never grows.
 */
void conceal_text(const struct config *config, char *text);

/* The same for the value of an option, in which more can be told. */
void conceal_setting(const struct config *config, enum option_id id, char *value);
