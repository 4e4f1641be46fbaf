/* Readies a layer for calls that work on the host, but that an overlay without root would fail. */
#pragma once

#include "jail/linux/notify/call_paths.h"

struct layer_calls {
    int contexts; /* see init/layer_contexts.h */
    struct strings explained;
};

/* Before the call goes ahead. It changes nothing that the jail can see, but for owners. */
void layer_calls_prepare(struct layer_calls *calls, const struct reported_call *reported,
                         const struct call_path found[2]);
