/* In the file guard: decides on what the confined supervisor asks for through base/file_broker.h.
 */
#pragma once

#include "guard/protocol.h"

/*
 * Answers on a thread that never sends an event, since the supervisor may be asking in order to
 * record one. The plan must last.
 */
MUST_USE bool requests_start(struct guard_plan *plan, struct error *err);
