/* For --record args: what the supervisor knows to be secret, and so masks wherever it appears. */
#pragma once

#include "conf/config.h"
#include "proxy/inspect/secrets.h"

/* Secrets and their stand-ins, and the values of variables that look secret. The longest first. */
MUST_USE bool recorded_arguments_list_secrets(const struct config *config,
                                              const struct secrets *secrets,
                                              struct strings *values);
