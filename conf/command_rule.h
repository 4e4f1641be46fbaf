/* The text of a command rule: a program, and words that must appear in order among its arguments.
 */
#pragma once

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "conf/project.h"

#define COMMAND_GROUP "@dangerous"

/* The parts of that group. Each is a rule too, as in @dangerous:sudo. */
enum danger {
    DANGER_REMOVE,
    DANGER_FORCE_PUSH,
    DANGER_HARD_RESET,
    DANGER_PUBLISH,
    DANGER_DISK,
    DANGER_SUDO,
    DANGER_FORK_BOMB,
    DANGER_DOWNLOAD,
    DANGER_COUNT,
};

/* One bit for each part that the word stands for; 0 for any other word. */
unsigned command_rule_dangers(const char *word);

/* The program comes first. Clear `words` either way. */
MUST_USE bool command_rule_split(struct span text, struct strings *words, struct error *err);

/* The same, but a program's path is made absolute. */
MUST_USE bool command_rule_resolve(const char *text, const struct project *project,
                                   struct strings *words, struct error *err);

/*
 * The rule with an absolute path, or NULL. A program in the workspace of `from` becomes the one at
 * the same place in `workspace`.
 */
MUST_USE char *command_rule_move(const char *text, const struct project *from,
                                 const char *workspace, struct error *err);

MUST_USE bool command_rule_check_allowing(struct span text, struct error *err);
MUST_USE bool command_rule_check_denying(struct span text, struct error *err);

/* Whether `arguments` has the words of a split rule, apart from its program. */
bool command_rule_matches_words(const struct strings *rule, char *const *arguments, size_t count);

/* False if the text alone shows that `inner` allows something that `outer` does not. */
bool command_rule_may_cover(const char *outer, const char *inner);
