/* The layers and folders that one run needs on the host: the changes that planning leaves out. */
#pragma once

#include "files/file_inputs.h"
#include "files/file_plan.h"
#include "files/layer/layer.h"

struct run_layers {
    struct layer home, workspace;
    int held_lock;      /* see held_store_join */
    int nix_lock;       /* see entered_take_nix_layer; only the supervisor has it */
    int unwatched_lock; /* see held_store_join_unwatched; the same */
};

#define RUN_LAYERS_NONE                        \
    ((struct run_layers){.home.lock = -1,      \
                         .workspace.lock = -1, \
                         .held_lock = -1,      \
                         .nix_lock = -1,       \
                         .unwatched_lock = -1})

/* Before planning. Puts their paths in `inputs`. Release them, and the ticket, also on failure. */
MUST_USE bool run_layers_take(struct run_layers *layers, struct layer_ticket *ticket,
                              struct file_inputs *inputs, struct error *err);

/* After planning. Also readies the agent's folders, and records the commits that the jail finds. */
MUST_USE bool run_layers_make_folders(const struct file_plan *files, struct error *err);

/*
 * Where the calls that were heard may have changed files. A workload that swaps a path after it was
 * read can reach the home layer under WRITTEN_ELSEWHERE, so no protection may rest on that value.
 */
enum written {
    WRITTEN_NOWHERE,
    WRITTEN_ELSEWHERE, /* not in the home layer, whose caches can take long to search */
    WRITTEN_ANYWHERE,
};

/* After a run. One that ended before layer_tidy counts as WRITTEN_ANYWHERE. It needs no lock. */
void run_layers_make_removable(const struct run_layers *layers, const struct file_plan *files,
                               enum written written);

void run_layers_release(struct run_layers *layers);
