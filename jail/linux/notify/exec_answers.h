/*
 * The calls to exec that wait for a person, and what was lately decided for each thread. A shell
 * tries a refused program again in each folder of PATH, and an approved script goes on to exec its
 * interpreter. Neither must be asked about, or reported, twice.
 */
#pragma once

#include "jail/commands/judge.h"
#include "jail/commands/question.h"
#include "jail/linux/notify/exec_call.h"

enum {
    MOST_RECENT_ANSWERS = 32
};

struct recent_answer {
    unsigned thread; /* 0 if the slot is free */
    int64_t until_ms;
    struct strings arguments;
    ino_t file;
    struct lifted_rule rule;
    enum command_consent consent;
    int error; /* once the thread has been told of a refusal */
};

/* Set `supervisor` in a zeroed one. */
struct exec_answers {
    int supervisor; /* the socket for questions, or -1 */
    struct waiting_exec {
        uint64_t number; /* 0 if the slot is free */
        int listener;
        struct seccomp_notif request;
        struct recent_answer asked;
    } waiting[MOST_COMMAND_QUESTIONS];
    uint64_t asked;
    struct recent_answer recent[MOST_RECENT_ANSWERS];
    size_t added;
};

/* Leaves the call unanswered. False if it cannot be asked. `process` is a pidfd. */
MUST_USE bool exec_answers_ask(struct exec_answers *answers, int listener, struct exec_call *call,
                               const struct command_ruling *ruling, int process);

/*
 * When `supervisor` is readable, or closed after a failure: then each call takes one that waits as
 * refused. True if `request` is to be judged again, on `listener`.
 */
MUST_USE bool exec_answers_receive(struct exec_answers *answers, struct command_judge *judge,
                                   int *listener, struct seccomp_notif *request);

/* The latest one that refuses this very call, or NULL. */
struct recent_answer *exec_answers_find_refusal(struct exec_answers *answers,
                                                struct exec_call *call);

void exec_answers_add_refusal(struct exec_answers *answers, struct exec_call *call, int error);

/* The rules that were approved for this call. `out` holds MOST_RECENT_ANSWERS. */
size_t exec_answers_find_approvals(const struct exec_answers *answers, struct exec_call *call,
                                   struct lifted_rule *out);

void exec_answers_clear(struct exec_answers *answers);
