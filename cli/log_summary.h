/* `log --summary`. */
#pragma once

#include "conf/config.h"
#include "review/read/reader.h"

MUST_USE bool log_summary_print(struct reader *reader, const struct config *config,
                                struct error *err);
