/* What passes between the file guard and the supervisor about a command that --ask may approve. */
#pragma once

#include "base/compiler.h"

enum {
    MOST_COMMAND_QUESTIONS = 16
};

/* One packet. A descriptor comes with it that is readable once the command's process has ended. */
struct command_question {
    uint64_t number;
    char exe[256], command[2000], rule[256], detail[512]; /* escaped */
};

enum command_consent {
    COMMAND_UNASKED, /* the jail does not run with --ask */
    COMMAND_REFUSED,
    COMMAND_APPROVED_ONCE,
    COMMAND_APPROVED_FOR_RUN,
};

/* Each question gets one. */
struct command_answer {
    uint64_t number;
    enum command_consent consent;
};
