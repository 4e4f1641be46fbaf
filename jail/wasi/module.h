/* In a jail of --backend wasi, every command is a module, and becomes a call of the runtime. */
#pragma once

#include "base/codec.h"
#include "base/path.h"

/* A zeroed one is for a jail that runs ordinary programs. */
struct wasi_plan {
    char runtime[PATH_MAX]; /* as found on PATH */
    char cache[PATH_MAX];   /* for compiled modules; empty for none */
    bool has_network;       /* the jail's, which leads only to the proxy */
    struct strings folders; /* all that a module sees */
};

bool wasi_is_wasmer(const struct wasi_plan *plan);

/* Whether the runtime's arguments can name that folder. */
bool wasi_can_name(const struct wasi_plan *plan, const char *folder);

void wasi_plan_transfer(struct codec *codec, struct wasi_plan *plan);

/* Becomes the runtime. Returns only on failure, with the status to exit with. */
MUST_USE int wasi_try_module(const struct wasi_plan *plan, char *const *command, struct error *err);
