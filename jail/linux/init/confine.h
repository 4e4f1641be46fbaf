/* Takes every privilege from the calling thread and all that it starts, for good. */
#pragma once

#include "files/view.h"

MUST_USE bool confine_self(const struct view *view, bool has_terminal, struct error *err);

/* Only the seccomp filter. Failure leaves errno set. */
MUST_USE bool confine_calls(void);

/* The part of that which a process needs once it has a terminal. Failure leaves errno set. */
MUST_USE bool confine_for_terminal(void);

/* Makes calls that change files wait for the listener that this returns; -1 with errno if none. */
MUST_USE int confine_report_writes(void);
