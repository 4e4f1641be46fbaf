/* Tells from the arguments of a shell or another interpreter where its program comes from. */
#pragma once

#include "base/list.h"

struct interpreted {
    enum {
        FROM_NOWHERE, /* it is no interpreter, or will run nothing */
        FROM_INPUT,
        FROM_TEXT,
        FROM_FILE,
        FROM_MODULE,
    } source;
    const char *value; /* the text, the file or the module; borrowed */
    size_t rest;       /* where that program's own arguments start */
    bool is_shell;
};

/* `arguments` come after the name. */
struct interpreted interpreter_read(const char *name, char *const *arguments, size_t count);
