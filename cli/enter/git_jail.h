/* Runs a script that uses git in a short jail of its own, with the project's confinement. */
#pragma once

#include "base/buffer.h"
#include "cli/enter/entry.h"

struct git_jail {
    struct span script;
    const char *const *words; /* its arguments, then NULL */
    const char *writable;     /* a further folder, or NULL */
};

/* Gives its standard output. Returns whether it succeeded; it has shown its own errors. */
MUST_USE bool git_jail_run(struct entry *entry, struct git_jail jail, struct buffer *output);
