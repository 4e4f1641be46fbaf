/* Applies the command rules to a call to exec: refuses it and says why, or has a person asked. */
#pragma once

#include "files/violations.h"
#include "jail/linux/notify/exec_answers.h"

struct exec_rules {
    struct violations *violations;
    struct command_judge *judge; /* of the call's listener */
    struct exec_answers *answers;
    int listener;
};

/* True if the call may go ahead. Otherwise it has been answered, or waits in `answers`. */
MUST_USE bool exec_rules_admit(const struct exec_rules *rules, struct exec_call *call);
