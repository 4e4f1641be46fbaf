/* Everything that a jail's plan is computed from, apart from the file tree. */
#pragma once

#include "files/file_inputs.h"
#include "jail/backend.h"

struct plan_inputs {
    struct file_inputs files;
    const struct backend *backend;
    char *const *command;
    const struct strings *passwords; /* of the parent proxies; or NULL */
};
