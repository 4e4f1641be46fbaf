/*
 * Runs a program that obeys the project's files, so only ever inside the jail. It gets no input,
 * and what it prints goes to standard error, since the other two streams are the user's command's.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/list.h"

#include <sys/types.h>

struct tool {
    const char *folder;
    const struct strings *variables; /* its PATH finds the program */
    const char *const *words;        /* ends in NULL */
    struct buffer *output;           /* unless NULL, gets the standard output */
};

#define TOOL_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Fails unless it exits with 0. */
MUST_USE bool tool_run(struct tool tool, struct error *err);

/* The two halves of that, without `output`. `name` is for the error. */
MUST_USE pid_t tool_start(struct tool tool, struct error *err);
MUST_USE bool tool_await(pid_t child, const char *name, struct error *err);

/*
 * Adds to the words a command that reports its variables, and expects the tool to run that. Gives
 * the changes to `tool.variables`, as variables_compare does.
 */
MUST_USE bool tool_run_for_changes(struct tool tool, struct strings *changes, struct error *err);

/* That command, as a step of sandy-net in the jail. */
#define TOOL_REPORT_STEP "report"
int tool_report_variables(const char *path);
