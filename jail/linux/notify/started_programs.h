/* In the file guard: describes a program that is about to start, for the log. */
#pragma once

#include "files/violations.h"
#include "jail/linux/notify/exec_call.h"

/* An exec event, and the texts that it borrows. Zero it, and clear `words` afterwards. */
struct started_program {
    struct event event;
    char cwd[PATH_MAX], script[PATH_MAX];
    struct buffer words;
};

/* Fills in all but the verdict and its reasons. The caller must still be waiting. */
void started_program_describe(const struct file_plan *files, struct exec_call *call,
                              struct started_program *program);

/* For a call that is let through. Does nothing if it is bound to fail. */
void started_program_record(const struct violations *violations, struct exec_call *call);
