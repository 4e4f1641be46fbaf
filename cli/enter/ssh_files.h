/* What ssh needs to reach an entry's jail. It is in the state folder, which no jail sees. */
#pragma once

#include "cli/enter/entry.h"

/* Makes the keys unless they exist, and the script that connects. Prints the Host block. */
MUST_USE bool ssh_files_write(const struct entry *entry, struct error *err);

/* Adds the variables by which the jail's sshd gets its keys. */
MUST_USE bool ssh_files_read_keys(const struct entry *entry, struct strings *variables,
                                  struct error *err);
