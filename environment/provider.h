/* One way to make an environment. Its functions run in the jail. */
#pragma once

#include "base/error.h"
#include "base/list.h"

struct evaluation {
    const struct provider *provider;
    const char *folder;
    const char *source;              /* a file, relative to the folder; or the flake of --tools */
    const struct strings *variables; /* those to start from */

    /* These two are cached. The result is in a form of the provider's choice. */
    struct strings inputs, result;
};

struct provider {
    const char *name;    /* as --environment has it */
    const char *program; /* that it needs, or NULL */
    bool may_use_nix;

    /* The slow part. It lists the inputs first, so that an edit meanwhile counts as a change. */
    bool (*evaluate)(struct evaluation *evaluation, struct error *err);

    /* Runs at each entry, and changes a copy of the evaluation's variables. */
    bool (*activate)(const struct evaluation *evaluation, struct strings *variables,
                     struct error *err);
};

extern const struct provider provider_nix, provider_devenv, provider_direnv, provider_devcontainer,
    provider_tools;
