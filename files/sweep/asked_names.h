/*
 * The last parts of all paths that the workload has asked to change. It is a Bloom filter, so it
 * has a fixed size and may take a name for one of them, but forgets none. For one thread at a time.
 */
#pragma once

#include "base/compiler.h"

enum asked_to {
    ASKED_TO_WRITE,
    ASKED_TO_CHANGE_MODE, /* of a file that could not run */
    ASKED_TO_MOVE_FOLDER, /* to that name */
};

/* A zeroed one is empty. */
struct asked_names {
    uint8_t *bits;
    bool has_all; /* memory ran out */
};

void asked_names_add(struct asked_names *names, enum asked_to what, const char *name);
bool asked_names_have(const struct asked_names *names, enum asked_to what, const char *name);
