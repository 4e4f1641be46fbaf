/*
 * What an agent's settings must not bring into the jail. They are often symlinks, which may lead
 * anywhere. The plan's own view is no guide: where the home is empty, it lists nothing as hidden.
 */
#pragma once

#include "files/file_inputs.h"
#include "files/file_plan.h"
#include "files/given_paths.h"

struct agent_hidden {
    const struct file_plan *files;
    struct file_plan all; /* the whole host, with all that levels and options hide */
};

/* Before the agent's folders are in the view. Clear it also after a failure. */
MUST_USE bool agent_hidden_find(struct agent_hidden *hidden, const struct file_plan *files,
                                const struct file_inputs *inputs, const struct given_paths *given,
                                struct error *err);

/* In these, `real` is free of symlinks. */
bool agent_hidden_by_user(const struct agent_hidden *hidden, const char *real);
bool agent_hidden_in_part_by_user(const struct agent_hidden *hidden, const char *real);

/* Resolves `path`. False if it is absent, or if the jail must not get what it leads to. */
bool agent_hidden_follow(const struct agent_hidden *hidden, const char *path, char *real);

void agent_hidden_clear(struct agent_hidden *hidden);
