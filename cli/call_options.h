/* The part of a call's order that `exec` and a delegated `run` take from the same options. */
#pragma once

#include "cli/call.h"
#include "cli/commands.h"

/* Adds the command, --env, --unset and --timeout. Clear the order also after a failure. */
MUST_USE bool call_options_read(struct call_order *order, const struct invocation *invocation,
                                struct error *err);

/* Frees the order's lists and narrowings. */
void call_options_clear(struct call_order *order);
