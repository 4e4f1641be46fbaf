#include "environment/providers/changes.h"

#include "environment/providers/nix_inputs.h"
#include "environment/variables.h"

bool changes_activate(const struct evaluation *evaluation, struct strings *variables,
                      struct error *err)
{
    return variables_change(variables, &evaluation->result) || fail_memory(err);
}

bool changes_add_store_paths(struct evaluation *evaluation, struct error *err)
{
    AUTO_STRINGS struct strings made = {0};
    if (!changes_activate(evaluation, &made, err))
        return false;
    const char *list = variables_get(&made, span_of("PATH"));
    return !list || nix_inputs_add_store_paths(&evaluation->inputs, span_of(list), err);
}
