#include "jail/plan.h"

void plan_clear(struct plan *plan)
{
    strings_clear(&plan->environment);
    file_plan_clear(&plan->files);
}
