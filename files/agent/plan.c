#include "files/agent/plan.h"

void agent_plan_free(struct agent_plan *plan)
{
    if (!plan)
        return;
    for (size_t i = 0; i < plan->item_count; i++) {
        free(plan->items[i].name);
        snapshot_clear(&plan->items[i].source);
    }
    free(plan->items);
    json_decref(plan->keys);
    strings_clear(&plan->shown);
    strings_clear(&plan->variables);
    free(plan);
}
