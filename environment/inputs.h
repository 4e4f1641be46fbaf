/* The files that an environment was made from: a list of "DIGEST PATH". */
#pragma once

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"

enum {
    INPUTS_MOST = 10000
};

/*
 * Records the present content of `name`, which is absolute or relative to `folder`, unless it is
 * listed already. A missing file is an input too, and a directory counts by the names in it.
 */
MUST_USE bool inputs_add(struct strings *inputs, const char *folder, struct span name,
                         struct error *err);

/* The same for each of the names, which are separated by spaces. */
MUST_USE bool inputs_add_each(struct strings *inputs, const char *folder, const char *names,
                              struct error *err);

/* Adds the paths of `others`, with their present content. */
MUST_USE bool inputs_add_anew(struct strings *inputs, const struct strings *others,
                              struct error *err);

const char *input_path(const char *input);

/* The path of the first one whose content is now another, or NULL. */
const char *inputs_find_changed(const struct strings *inputs);
