/* Judges each start of a program by several sets of command rules, all of which must let it run. */
#pragma once

#include "files/programs/allowed.h"
#include "jail/commands/downloads.h"
#include "jail/commands/ruling.h"

/* A deny rule, or some parts of a group, that a person has approved. */
struct lifted_rule {
    const struct command_rule *rule;
    unsigned dangers;
};

struct lifted_rules {
    const struct lifted_rule *each;
    size_t count;
};

/* Set the first two in a zeroed one. */
struct command_judge {
    const struct command_sets *sets;
    struct command_judge *outer; /* whose rules apply too, or NULL */
    bool ignores_lists;          /* of allowed programs */

    /* What the rules stood for when it was prepared. */
    struct allowed_programs *allowed; /* one for each set */
    struct known_files known;
    bool has_dangers, is_prepared;

    struct download_pipes *pipes;
    struct lifted_rule *lifted;
    size_t lifted_count;
};

bool command_judge_has_rules(const struct command_judge *judge);
bool command_judge_lists_programs(const struct command_judge *judge);

/* Looks the rules' programs up, if that has not been done. Call before anything runs under them. */
MUST_USE bool command_judge_prepare(struct command_judge *judge, const struct program_tree *tree);

/* A refusal that nobody can approve comes before one that somebody can. */
void command_judge_decide(struct command_judge *judge, const struct started_command *command,
                          struct lifted_rules approved, struct command_ruling *ruling);

/* For as long as the judge lasts. False if memory ran out. */
MUST_USE bool command_judge_lift(struct command_judge *judge, struct lifted_rule lifted);

void command_judge_clear(struct command_judge *judge);
