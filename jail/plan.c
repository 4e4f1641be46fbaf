#include "jail/plan.h"

void plan_clear(struct plan *plan)
{
    strings_clear(&plan->environment);
    strings_clear(&plan->wasi.folders);
    file_plan_clear(&plan->files);
}
