/* The summary that a run prints at its end, made again from the log. */
#pragma once

#include "base/error.h"

/* Prints on stderr. `run` is the run's id. */
MUST_USE bool run_summary_print(const char *log_path, const char *run, struct error *err);
