/* What the commands that review logs share: which logs, and which records of them. */
#pragma once

#include "cli/commands.h"
#include "review/read/reader.h"

#define LOGS_HELP                                                                         \
    "Reads the project's log, or the files named; - is standard input. TIME is such as\n" \
    "90s, 30m, 2h or 7d ago, or 2026-01-31, or 2026-01-31T12:00 in UTC. The same date\n"  \
    "for --since and --until means that whole day.\n"

/* `default_run` stands for --run unless it is NULL. Clear the reader also after a failure. */
MUST_USE bool logs_open(struct reader *reader, const struct invocation *invocation,
                        const char *default_run, struct error *err);

/* What the logs are, for a heading. */
const char *logs_title(const struct invocation *invocation);
