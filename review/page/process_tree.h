/*
 * Which program started which in one run, and the hosts that each reached. Equal programs under one
 * parent are one node with a count, so a build stays small.
 */
#pragma once

#include "audit/record.h"
#include "base/map.h"

/* A zeroed one is empty. */
struct process_tree {
    struct map by_key, by_pid;
    struct process_node **nodes; /* each after its parent */
    size_t count, bytes;
    uint64_t unlisted; /* programs that found no room */
};

/* Takes records of all kinds. `scratch` only saves allocations. False if memory ran out. */
MUST_USE bool process_tree_add(struct process_tree *tree, const struct record *record,
                               struct buffer *scratch);

/* Appends a comma and a member. */
void process_tree_write(const struct process_tree *tree, struct buffer *out);

void process_tree_clear(struct process_tree *tree);
