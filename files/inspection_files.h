/* What inspection changes among the jail's files. */
#pragma once

#include "files/file_inputs.h"
#include "files/file_plan.h"

/* Hides the CA's key and the files of secrets, and protects the CAs that origins are checked by. */
MUST_USE bool inspection_files_protect(struct file_plan *files, const struct file_inputs *inputs,
                                       struct error *err);

/* Puts the stores where programs look for them. */
MUST_USE bool inspection_files_add(struct file_plan *files, const struct file_inputs *inputs,
                                   struct error *err);
