/* With --ssh-agent: the public keys in ~/.ssh, by which git and ssh tell the agent which key to
 * use. */
#pragma once

#include "files/file_plan.h"
#include "files/given_paths.h"

/* Once the credentials are hidden. What the user has hidden stays so. */
MUST_USE bool ssh_keys_show_public(struct file_plan *files, const struct given_paths *given,
                                   struct error *err);
