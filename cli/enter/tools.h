/* The launch's part in --tools. */
#pragma once

#include "cli/enter/entry.h"

/* Shows the folders to the jail, and gives the values as environment/providers/tools.h has them. */
MUST_USE bool tools_give_options(struct entry *entry, struct strings *tools, struct error *err);
