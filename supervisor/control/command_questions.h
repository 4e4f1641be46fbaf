/* With --ask: the commands that a deny rule would refuse wait here for an answer. */
#pragma once

#include "guard/protocol.h"
#include "jail/commands/question.h"
#include "supervisor/control/live.h"

#include <jansson.h>

/* A zeroed one is idle. */
struct command_questions {
    bool is_connected;
    int guard; /* the socket to the file guard */
    struct live *live;
    struct watch *watch;
    struct open_question *open[MOST_COMMAND_QUESTIONS]; /* oldest first */
    size_t count;
};

/* If the jail has command rules, puts the guard's end into `plan`, for the caller to close. */
MUST_USE bool command_questions_connect(struct command_questions *questions,
                                        struct guard_plan *plan, struct error *err);

MUST_USE bool command_questions_begin(struct command_questions *questions, struct live *live,
                                      struct error *err);

void command_questions_list(const struct command_questions *questions, json_t *list);

/* Whether the `host` of an answer stands for a command. */
bool command_questions_own(const char *host);

/* `id` is that of the request, or NULL. */
MUST_USE bool command_questions_answer(struct command_questions *questions, const char *host,
                                       json_t *id, const char *choice, struct error *err);

void command_questions_end(struct command_questions *questions);
