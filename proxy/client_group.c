#include "proxy/client_group.h"

struct client_group *client_group_new(struct client_group *parent, const struct config *config,
                                      bool lists_hosts, struct error *err)
{
    struct client_group *group = calloc(1, sizeof *group);
    if (!group) {
        error_set(err, "out of memory");
        return NULL;
    }
    group->references = 1;
    group->parent = client_group_retain(parent);
    group->lists_hosts = lists_hosts;
    if (!policy_build(&group->rules, config, err))
        client_group_release(&group);
    return group;
}

struct client_group *client_group_retain(struct client_group *group)
{
    if (group)
        group->references++;
    return group;
}

void client_group_release(struct client_group **group)
{
    for (struct client_group *next = *group, *freed; next && --next->references == 0;) {
        freed = next;
        next = freed->parent;
        policy_clear(&freed->rules);
        free(freed);
    }
    *group = NULL;
}

struct judgement client_group_judge(const struct client_group *group, const struct endpoint *target)
{
    for (; group; group = group->parent) {
        struct judgement judgement = policy_judge(&group->rules, target);
        if (judgement.ruling == RULING_DENIED ||
            (group->lists_hosts && judgement.ruling != RULING_ALLOWED))
            return judgement;
    }
    return (struct judgement){.ruling = RULING_ALLOWED};
}

struct judgement client_group_judge_address(const struct client_group *group,
                                            const struct endpoint *target, const struct ip *address)
{
    for (; group; group = group->parent) {
        struct judgement judgement =
            policy_judge_address(&group->rules, target, address, &(struct own_addresses){0});
        if (judgement.ruling == RULING_DENIED)
            return judgement;
    }
    return (struct judgement){.ruling = RULING_ALLOWED};
}
