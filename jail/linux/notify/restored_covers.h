/*
 * In the file guard, under --allow-namespaces: tells the user of each cover that init has put back.
 * The kernel does not lock it into the workload's namespaces, and it does not reach a tree that one
 * of them has detached and still has open. So no refusal of a call could make it as firm as the
 * cover of the launch.
 */
#pragma once

#include "files/violations.h"

struct restored_covers {
    int socket; /* borrowed; each packet from init is a path */
    struct strings paths;
    size_t told;
};

/* Does not wait. */
void restored_covers_receive(struct restored_covers *covers, const struct file_plan *files);

/* Warns of the new ones, and logs them. They are as firm as any until there is a namespace. */
void restored_covers_tell(struct restored_covers *covers, const struct violations *violations);
