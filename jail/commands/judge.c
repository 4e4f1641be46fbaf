#include "jail/commands/judge.h"

#include "jail/commands/allow_list.h"
#include "jail/commands/dangerous.h"

bool command_judge_has_rules(const struct command_judge *judge)
{
    while (judge && !judge->sets->count)
        judge = judge->outer;
    return judge;
}

bool command_judge_lists_programs(const struct command_judge *judge)
{
    while (judge && !command_sets_list_programs(judge->sets))
        judge = judge->outer;
    return judge;
}

static bool prepare_denials(struct command_judge *judge, const struct command_list *deny,
                            const struct program_tree *tree)
{
    for (size_t i = 0; i < deny->count; i++) {
        const char *program = deny->each[i].words.items[0];
        bool is_group = command_rule_dangers(program);
        judge->has_dangers |= is_group;
        if (!is_group && !text_ends_with(program, "/") &&
            !known_files_add(&judge->known, tree, program))
            return false;
    }
    return true;
}

bool command_judge_prepare(struct command_judge *judge, const struct program_tree *tree)
{
    const struct command_sets *sets = judge->sets;
    if (judge->allowed || !sets->count)
        return judge->is_prepared || !sets->count;
    if (!(judge->allowed = calloc(sets->count, sizeof *judge->allowed)))
        return false;
    for (size_t i = 0; i < sets->count; i++)
        if (!allowed_programs_find(&judge->allowed[i], tree, &sets->each[i]) ||
            !prepare_denials(judge, &sets->each[i].deny, tree))
            return false;
    judge->is_prepared = !judge->has_dangers || ((judge->pipes = calloc(1, sizeof *judge->pipes)) &&
                                                 dangers_add_programs(&judge->known, tree));
    return judge->is_prepared;
}

struct findings {
    struct readings readings;
    struct dangers dangers;
    struct lifted_rules approved;
};

static unsigned lifted_parts(struct lifted_rules lifted, const struct command_rule *rule)
{
    unsigned parts = 0;
    for (size_t i = 0; i < lifted.count; i++)
        parts |= lifted.each[i].rule == rule ? lifted.each[i].dangers : 0;
    return parts;
}

/* A plain rule has one part. Those that apply, less those that have been lifted. */
static unsigned parts_that_apply(const struct command_judge *judge, const struct command_rule *rule,
                                 const struct findings *found)
{
    unsigned group = command_rule_dangers(rule->words.items[0]);
    unsigned parts = 0;
    for (unsigned i = 0; i < DANGER_COUNT; i++)
        parts |= found->dangers.why[i] ? group & (1U << i) : 0;
    for (size_t i = 0; !group && i < found->readings.count; i++)
        parts |= reading_matches(&found->readings.each[i], rule);
    return parts & ~lifted_parts(found->approved, rule) &
           ~lifted_parts((struct lifted_rules){judge->lifted, judge->lifted_count}, rule);
}

static void deny(const struct command_rule *rule, unsigned parts, const struct findings *found,
                 enum rules_owner owner, struct command_ruling *ruling)
{
    *ruling = (struct command_ruling){COMMAND_DENIED, rule, parts,
                                      .may_be_approved = owner == RULES_OF_JAIL};
    text_format(ruling->detail, sizeof ruling->detail, "denied by the rule '%.400s' from %s%s",
                rule->text, owner == RULES_OF_CALL ? "this call's " : "", rule->source);
    const char *separator = ": ";
    for (unsigned i = 0; command_rule_dangers(rule->words.items[0]) && i < DANGER_COUNT; i++) {
        if (!(parts & (1U << i)))
            continue;
        text_append(ruling->detail, sizeof ruling->detail, "%s%s", separator,
                    found->dangers.why[i]);
        separator = ", and ";
    }
}

static bool is_final(const struct command_ruling *ruling)
{
    return ruling->kind != COMMAND_RUNS && !ruling->may_be_approved;
}

static void apply_denials(const struct command_judge *judge, const struct command_rules *rules,
                          const struct findings *found, struct command_ruling *ruling)
{
    bool may_be_approved = rules->owner == RULES_OF_JAIL;
    for (size_t i = 0; i < rules->deny.count; i++) {
        if (is_final(ruling) || (ruling->kind == COMMAND_DENIED && may_be_approved))
            return;
        unsigned parts = parts_that_apply(judge, &rules->deny.each[i], found);
        if (parts)
            deny(&rules->deny.each[i], parts, found, rules->owner, ruling);
    }
}

static bool apply_sets(const struct command_judge *judge, const struct started_command *command,
                       struct lifted_rules approved, struct command_ruling *ruling)
{
    struct findings found = {.approved = approved};
    bool is_read = judge->is_prepared && readings_find(&found.readings, command, &judge->known);
    if (is_read && judge->has_dangers)
        found.dangers = dangers_find(command, &found.readings, judge->pipes);
    for (size_t i = 0; is_read && i < judge->sets->count; i++) {
        const struct command_rules *rules = &judge->sets->each[i];
        struct command_ruling of_list;
        apply_denials(judge, rules, &found, ruling);
        if (rules->lists_programs && !judge->ignores_lists && !is_final(ruling) &&
            (!allow_list_admits(rules, &judge->allowed[i], command, &of_list) ||
             ruling->kind == COMMAND_RUNS))
            *ruling = of_list;
    }
    readings_clear(&found.readings);
    return is_read;
}

void command_judge_decide(struct command_judge *judge, const struct started_command *command,
                          struct lifted_rules approved, struct command_ruling *ruling)
{
    *ruling = (struct command_ruling){COMMAND_RUNS, .detail = "no rule denies it"};
    for (; judge && !is_final(ruling); judge = judge->outer)
        if (judge->sets->count && !apply_sets(judge, command, approved, ruling))
            *ruling = (struct command_ruling){COMMAND_NOT_ALLOWED,
                                              .detail = "there is no memory to judge it"};
}

bool command_judge_lift(struct command_judge *judge, struct lifted_rule lifted)
{
    struct lifted_rule *all = array_grow(judge->lifted, judge->lifted_count, sizeof *all);
    if (!all)
        return false;
    judge->lifted = all;
    all[judge->lifted_count++] = lifted;
    return true;
}

void command_judge_clear(struct command_judge *judge)
{
    for (size_t i = 0; judge->allowed && i < judge->sets->count; i++)
        allowed_programs_clear(&judge->allowed[i]);
    free(judge->allowed);
    free(judge->pipes);
    free(judge->lifted);
    known_files_clear(&judge->known);
    *judge = (struct command_judge){.sets = judge->sets, .outer = judge->outer};
}
