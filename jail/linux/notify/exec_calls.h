/* In the file guard: answers execve and execveat, by the command rules and for the record. */
#pragma once

#include "files/violations.h"
#include "jail/linux/notify/call_sources.h"
#include "jail/linux/notify/exec_answers.h"

/* For the one thread that reads the listeners. */
struct exec_calls {
    struct violations *violations;
    struct command_judge judge; /* of the jail */
    struct exec_answers answers;
};

/* `root` is the jail's. Takes over `questions`, the supervisor's socket or -1. */
MUST_USE bool exec_calls_begin(struct exec_calls *calls, struct violations *violations, int root,
                               int questions);

/* False if the call is of another kind, and so still needs an answer. */
MUST_USE bool exec_calls_answer(struct exec_calls *calls, struct call_source *source,
                                const struct seccomp_notif *request);

/* When `answers.supervisor` is readable: judges the call again that a person has decided on. */
void exec_calls_resume(struct exec_calls *calls, struct call_sources *sources);

void exec_calls_clear(struct exec_calls *calls);
