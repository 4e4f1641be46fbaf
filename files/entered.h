/* What a jail of `sandy-net enter` has besides any other: sandy-net itself, and a Nix store. */
#pragma once

#include "files/file_inputs.h"
#include "files/file_plan.h"

#define ENTERED_FOLDER "/run/sandy-enter"

/* This program, and its first argument there. The shells' start-up files spell both out. */
#define ENTERED_PROGRAM "/run/sandy-enter/enter"
#define ENTERED_WORD "--enter-step"

/* The folder of OPTION_ENTER_FOLDER. The jail can write it, so outside it is only ever locked. */
#define ENTERED_SHARED ENTERED_FOLDER "/shared"

/*
 * With OPTION_NIX_STORE, /nix/store is the project's own, on top of the host's if there is one.
 * It is kept in the home layer, and so lasts as long as that.
 */
#define ENTERED_NIX_STATE ENTERED_FOLDER "/nix"
#define ENTERED_HOST_NIX_DATABASE ENTERED_FOLDER "/host-nix-db"

/* The source of the --read that --tools implies. */
#define ENTERED_TOOLS_SOURCE "--tools"

/* Once the home layer is taken. `lock` gets a descriptor to hold during the run, if one is needed.
 */
MUST_USE bool entered_take_nix_layer(const struct file_inputs *inputs, int *lock,
                                     struct error *err);

/* Call it last: it may put the root together from its entries, which other rules do not expect. */
MUST_USE bool entered_add(struct file_plan *files, const struct file_inputs *inputs,
                          struct error *err);
