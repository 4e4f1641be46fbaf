/* The caller's side of jail/builtins/call_starter.h. */
#pragma once

#include "cli/call.h"

/* Like call_start, with the workload's socket. The order may have no narrowing. */
MUST_USE bool starter_client_call(struct call *call, int workload, const struct call_order *order,
                                  struct error *err);
