/* `log --summary`. */
#pragma once

#include "audit/read/reader.h"
#include "conf/config.h"

MUST_USE bool log_summary_print(struct reader *reader, const struct config *config,
                                struct error *err);
