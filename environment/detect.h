/* Finds the file that describes a project's environment. It runs nothing, so either side may. */
#pragma once

#include "base/path.h"
#include "environment/provider.h"

/* The files that it looks for, apart from a dev container's in a folder of its own. */
#define DETECT_FILES \
    "devenv.nix flake.nix shell.nix .envrc .devcontainer/devcontainer.json .devcontainer.json"

struct detected {
    const struct provider *provider; /* NULL if there is no such file */
    char folder[PATH_MAX];
    char file[PATH_MAX]; /* relative to the folder */
    char others[256];    /* the files there that were not taken, for the user to read */
};

/*
 * Takes the nearest folder from `directory` up to `workspace` that has one. `choice` is the value
 * of --environment. Fails if that names a kind that the project lacks.
 */
MUST_USE bool detect_environment(const char *choice, const char *directory, const char *workspace,
                                 struct detected *detected, struct error *err);

/* Whether evaluating it may run Nix. An .envrc may if it so much as mentions that. */
bool detect_may_use_nix(const struct detected *detected);

/* Whether the .envrc in `folder` loads a Nix or devenv shell, and not just under a condition. */
bool detect_envrc_uses_nix(const char *folder);
