/* Runs, one a row, on standard output. */
#pragma once

#include "review/show/log_summary.h"
#include "review/show/runs.h"

/* Prints those that are selected. False if memory ran out. */
MUST_USE bool run_list_print(const struct runs *runs, enum log_summary_format format);
