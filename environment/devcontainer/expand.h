/* The variables of devcontainer.json, such as ${localEnv:NAME:default}. */
#pragma once

#include "base/list.h"

struct devcontainer_scope {
    const char *folder;              /* the workspace, which has one path on both sides */
    const struct strings *local;     /* the jail's, so that the file gets no secret of the host */
    const struct strings *container; /* with containerEnv, once that has been applied */
};

/* A new string, or NULL if memory ran out. Others, such as a shell's ${HOME}, stay as they are. */
MUST_USE char *devcontainer_expand(const struct devcontainer_scope *scope, const char *text);
