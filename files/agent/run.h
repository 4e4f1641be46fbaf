/* What a run with --agent does on the host, before and after. Without it, these do nothing. */
#pragma once

#include "audit/recorder.h"
#include "files/file_plan.h"

/* After planning. */
MUST_USE bool agent_run_prepare(const struct file_plan *files, struct error *err);

/* In the file guard, once the jail is empty. Shares the login, and reports the held changes. */
void agent_run_finish(const struct file_plan *files, struct recorder log);
