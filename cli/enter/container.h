/* What a devcontainer.json asks of the launch. The rest of it is the jail's business. */
#pragma once

#include "cli/enter/entry.h"
#include "environment/detect.h"

/* Chooses its image, publishes its ports if the user approves, and names what has no effect. */
MUST_USE bool container_give_options(struct entry *entry, const struct detected *detected,
                                     struct error *err);
